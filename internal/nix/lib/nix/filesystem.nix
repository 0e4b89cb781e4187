lib:
rec {
  pathType = builtins.readFileType;
  pathIsDirectory = path: builtins.pathExists path && pathType path == "directory";
  pathIsRegularFile = path: builtins.pathExists path && pathType path == "regular";

  listFilesRecursive = folder:
    builtins.concatLists (lib.attrsets.mapAttrsToList
      (name: type: if type == "directory" then listFilesRecursive (folder + "/${name}") else [ (folder + "/${name}") ])
      (builtins.readDir folder));
}
