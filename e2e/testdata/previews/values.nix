# Two literal values for each member of `late`.
let
  both = make: [ (make "1") (make "2") ];
  address = both (n: "192.0.2.${n}");
  name = both (n: "name${n}");
  key = both (n: "ssh-ed25519 AAAA${n}");
in
{
  hostName = name; domain = name; timeServer = name; motd = name; cache = name; bucket = name; queue = name;
  volume = name; site = name; database = name; greeting = name;
  gateway = address; nameserver = address; address = address; peer = address; trusted = address;
  endpoint = address; listen = address; backend = address;
  inherit key; knownHost = key;
  hostId = both (n: "abcdef0${n}");
  gateway6 = both (n: "fe80::${n}");
  timeZone = [ "Europe/Prague" "Asia/Tokyo" ];
  port = both (n: "222${n}");
  openPort = both (n: "808${n}");
  device = both (n: "/dev/vdb${n}");
  share = name;
}
