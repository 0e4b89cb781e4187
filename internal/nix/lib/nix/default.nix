# The top of the library. `load NAME` reads NAME.nix, so a file is parsed only when one of its
# functions is used. `publish PATH SET` makes a set explain its missing names. Sections call each
# other through the plain sets, and hand the published one to users' modules.
{ load, publish, extra }:
let
  sections = builtins.mapAttrs (name: _: load name (sections // { inherit public; })) {
    asserts = null; attrsets = null; customisation = null; debug = null; filesystem = null;
    fixedPoints = null; generators = null; lists = null; meta = null; modules = null; options = null;
    strings = null; trivial = null; types = null; versions = null;
  } // { engine = load "engine" (sections // { inherit public; }); };

  names = builtins.mapAttrs (name: publish "lib.${name}") (removeAttrs sections [ "engine" ]) // {
    inherit (builtins)
      add addErrorContext all any appendContext attrNames attrValues baseNameOf bitAnd bitOr bitXor
      catAttrs ceil compareVersions concatLists concatMap concatStringsSep convertHash deepSeq dirOf
      div elem elemAt filter floor fromJSON fromTOML genList genericClosure getAttr getContext
      groupBy hasAttr hasContext hashFile hashString head intersectAttrs isAttrs isBool isFloat
      isInt isList isPath isString length lessThan listToAttrs map mapAttrs match mul parseDrvName
      partition pathExists readDir readFile readFileType removeAttrs replaceStrings seq sort split
      splitVersion stringLength sub substring tail toFile toJSON toString toXML trace tryEval typeOf
      unsafeDiscardStringContext unsafeGetAttrPos zipAttrsWith;
    inherit (sections.asserts) assertMsg assertOneOf;
    inherit (sections.attrsets)
      attrByPath attrVals attrsToList cartesianProduct collect concatMapAttrs filterAttrs
      filterAttrsRecursive foldAttrs foldlAttrs genAttrs genAttrs' getAttrFromPath getAttrs getBin
      getDev getLib getOutput hasAttrByPath isDerivation mapAttrs' mapAttrsRecursive
      mapAttrsRecursiveCond mapAttrsToList mapAttrsToListRecursive mapAttrsToListRecursiveCond
      mapCartesianProduct matchAttrs mergeAttrsList nameValuePair optionalAttrs overrideExisting
      recursiveUpdate recursiveUpdateUntil setAttrByPath showAttrPath updateManyAttrsByPath zipAttrs
      zipAttrsWithNames;
    inherit (sections.customisation) callPackageWith makeOverridable;
    inherit (sections.meta) getExe getExe';
    inherit (sections.debug) traceIf traceSeq traceVal traceValFn traceValSeq traceValSeqFn;
    inherit (sections.filesystem) pathIsDirectory pathIsRegularFile pathType;
    inherit (sections.fixedPoints)
      composeExtensions composeManyExtensions converge extends fix fix' makeExtensible
      makeExtensibleWithCustomName toExtension;
    inherit (sections.lists)
      allUnique compareLists concatAttrValues count drop dropEnd findFirst findSingle flatten foldl
      foldl' foldr forEach groupBy' ifilter0 imap0 imap1 init intersectLists last listDfs
      mutuallyExclusive naturalSort optional optionals range remove replaceElemAt replicate
      reverseList singleton sortOn sublist subtractLists take takeEnd toList toposort unique
      uniqueStrings zipLists zipListsWith;
    imap = sections.lists.imap1;
    inherit (sections.modules)
      evalModules mergeDefinitions mkAfter mkAssert mkBefore mkDefault mkDefinition mkForce mkIf
      mkMerge mkOptionDefault mkOrder mkOverride setDefaultModuleLocation;
    inherit (sections.options)
      getFiles getValues isOption literalExpression literalMD mergeDefaultOption mergeEqualOption
      mergeOneOption mkEnableOption mkOption showOption;
    inherit (sections.strings)
      addContextFrom concatImapStrings concatImapStringsSep concatLines concatMapAttrsStringSep
      concatMapStrings concatMapStringsSep concatStrings escape escapeRegex escapeShellArg
      escapeShellArgs escapeURL escapeXML fileContents fixedWidthNumber fixedWidthString getName
      getVersion hasInfix hasPrefix hasSuffix intersperse isStorePath isStringLike isValidPosixName
      join lowerChars makeBinPath makeSearchPath optionalString removePrefix removeSuffix
      replaceString splitString splitStringBy stringAsChars stringToCharacters toCamelCase toInt
      toIntBase10 toLower toSentenceCase toShellVar toShellVars toUpper trim trimWith upperChars
      versionAtLeast versionOlder;
    inherit (sections.trivial)
      and bitNot boolToString boolToYesNo compare concat const defaultTo flip fromHexString
      functionArgs id importJSON importTOML info isFunction mapNullable max mergeAttrs min
      mirrorFunctionArgs mod pipe setFunctionArgs showWarnings throwIf throwIfNot toBaseDigits
      toFunction toHexString warn warnIf warnIfNot xor;
    "or" = sections.trivial."or";
    inherit (sections.types) isOptionType isType mkOptionType setType;
  };

  # As in nixpkgs, an overlay's names reach the modules that the extended library evaluates.
  extensible = make:
    let
      self = make self // {
        extend = overlay: publish "lib" (extensible (final:
          let
            previous = make final // {
              evalModules = arguments: sections.modules.evalModules
                (arguments // { specialArgs = { lib = final; } // arguments.specialArgs or { }; });
            };
          in previous // overlay final previous));
      };
    in self;

  public = publish "lib" (extensible (_: names // extra));
in
public
