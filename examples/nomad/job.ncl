# A web service for Nomad. `nickel export job.ncl | nomad job run -json -` runs it.
let Nomad = import "nomad.ncl" in
{
  Job = {
    ID = "web",
    Name = ID,
    Type = "service",
    Datacenters = ["dc1"],
    Update = { MaxParallel = 1, MinHealthyTime = "10s", HealthyDeadline = "2m" },
    TaskGroups = [
      {
        Name = "frontend",
        Count = 3,
        Networks = [{ DynamicPorts = [{ Label = "http", To = 80 }] }],
        Services = [
          {
            Name = "web",
            Provider = "nomad",
            PortLabel = "http",
            Checks = [{ Type = "http", Path = "/", Interval = "15s", Timeout = "500ms" }],
          }
        ],
        Tasks = [
          {
            Name = "server",
            Driver = "docker",
            Config = { image = "nginx:1.27", ports = ["http"] },
            Env.ADDRESS = "${NOMAD_ADDR_http}",
            Resources = { CPU = 200, MemoryMB = 128 },
          }
        ],
      }
    ],
  },
} | Nomad.Request
