domain   = "example.com"
capacity = 4
