# The rules that every repository starts from. A runtime's profile is laid over them, and then the
# repository's own .github/bot_config.yml. docs/reference/config.md explains each key.

runtime: tensorflow

checklists:
  # The process died in native code, by whichever signal.
  segfault:
    claim: crash
    labels: [crash, "type:crash", "module: crash", "symptom:crash", segfault]
    patterns:
      segmentation fault: '\bseg(mentation|ment|v)?[ _-]?(fault(s|ed|ing)?|violation)\b|\b(sig)?segv\b|段错误|Speicherzugriffsfehler|erreur de segmentation|violación de segmento|ошибка сегментирования'
      access violation: '\baccess violation\b|\bEXC_BAD_ACCESS\b|\b0xC0000005\b|\bsigbus\b|\bbus error\b'
      null pointer: '\bnull[ -]?(pointer|ptr)[ -]deref\w*|\bdereferenc\w+ (of )?(a )?null'
      abort: '\bsig(abrt|abort|iot)\b|Fatal Python error: Aborted|\bAbort trap\b|^\s*Aborted\.?\s*$|\bzsh: (abort|IOT instruction)|\bterminate called (after|without|recursively)|\blibc\+\+abi\S* terminating|\b(process|program|interpreter|python) (is |was |gets |will )?abort(s|ed)?\b|\b(causes?|triggers?|leads? to|results? in|crash(es)? with) (an? )?(process )?abort(ion)?\b|\bcrash\s*\(abort\w*\)|\baborts\b|\b(an|the) abort\b|\baborted (error|issue|in|when)\b|^abort(ed)? (in|when|with|on)\b'
      core dump: '\bcore[ -]?dump(ed|s)?\b|\bdump(s|ed) core\b|核心已转储'
      failed check: '\bCheck failed:|\bcheck[`"]?[ -]fail(ure|ed|s)?\b[`"]? (in|when|on|with)\b|(?-i:\bD?CHECK(_[A-Z]+)?`?[ -])fail\w*|\bAssertion [`''].{1,200}'' failed|\bAssertion failed: \(|\bNon-OK-status:'
      floating point exception: '\bfloating[ -]point exception\b|\bsigfpe\b|(?-i:\bFPE\b)'
      illegal instruction: '\billegal (hardware )?instruction\b|\bsigill\b'
      heap corruption: '\b(free|malloc|realloc|munmap_chunk|malloc_consolidate)\(\): \w+|\bdouble[ -]free\b|\bcorrupted (size vs|double-linked list)|\bstack smashing detected|\b(heap|memory) corruption\b|\bAddressSanitizer: \w+|\b(heap|stack)[ -]buffer[ -]overflow\b|\buse[ -]after[ -]free\b'
      killed by a signal: '\b(exit(ed)?( with)?|return) ?(code|status):? ?(13[2469]|-(4|6|8|11)|-1073741819|3221225477)\b|\b(fatal|killed by|terminated by|received|caught) signal:? (4|6|7|8|11)\b'
  memory-leak:
    claim: leak
    labels: [memory-leak, "type:memory-leak", "symptom:memory-leak", "module: memory usage"]
    patterns:
      memory leak: '\b(mem(ory)?|v?ram)[ _-]?leak(s|age|ing|ed)?\b|\bleak(s|ing|ed|age)? (of |in )?(\S+ ){0,3}(memory|v?ram)\b|\b(memory|v?ram) (is |gets |being )+leak\w*|\bLeakSanitizer\b|\bdefinitely lost: [1-9]|内存泄[漏露]'
      leak: '\bleaks(\s*$|[.,;]| (when|despite|on|with|if|after|every|each|per|about|\d+ ?[kmg]i?b|across|during|while|under|in a loop)\b)|^leak (in|when|with)\b|\b(heap|tensor|buffer|handle|resource|reference) leaks?\b'
      memory grows: '\b(memory|v?ram|rss)( usage| use| consumption| footprint)? ((is |will )?(keeps?( on)?|continues to|continuously|continually|constantly|steadily|gradually|slowly) (grow|increas|ris|climb|go(es|ing)? up)\w*|(is )?(grow|increas|ris|climb)\w* (\S+ ){0,4}(steadily|continuously|constantly|linearly|indefinitely|over time|without (bound|limit)|each|every|until|as long as|in a loop|forever))|\b(ever|steadily|constantly|continuously)[ -](growing|increasing) (\w+ )?(memory|ram|rss)\b|\bunbounded memory growth\b|\b(memory|v?ram|rss)( usage| use| consumption)? (grows|goes up|increases?) (\S+ ){0,2}(each|every|with each|after each)\b|\b(memory|v?ram|rss)( usage| use| consumption)? (grows|increases|rises|climbs)\s*([.,;]|$)'
      memory not freed: '\b(memory|v?ram) (is |was |gets? )?(not|never|isn.t) (being |getting )?(freed|released|reclaimed)\b'
  # Often said of an ordinary exception, so it starts a run but adds no label.
  crash:
    patterns:
      crash: '\bcrash(es|ed|ing)?\b'
      kernel died: '\bkernel (\w+ ){0,3}(died|dies|restarts)\b|\bdead kernel\b|\b(python|process|interpreter) (silently |just )?(dies|died)\b'
  hang:
    claim: hang
    labels: [hang, "type:hang", "symptom:hang", "module: deadlock"]
    patterns:
      hang: '\bhangs\b|\b(is|keeps?|starts?|program|process|training) hanging\b|\b(to|will|would|a|can|may|script|program|process|training|it) (hang|hung)\b|^hang(ing)? (in|when|on|with)\b|\b(hang|hanging|stuck|blocks?|runs?|waits?) (forever|indefinitely)\b|\bfreezes(\s*([.,;]|$)| (when|on|at|after|forever|indefinitely)\b)|^hang(ing)?\W*$|\b(process|program|script|training|call|it|execution) (gets |is |got |just )*(stuck|unresponsive|stalls)\b'
      deadlock: '\bdead-?lock(s|ed)?\b'
      never ends: '\b(infinite|endless) loop\b|\bnever (returns|finishes|terminates|completes)\b'
  out-of-memory:
    claim: out-of-memory
    labels: [out-of-memory, oom, "symptom:oom"]
    patterns:
      out of memory: '\bout[ _-]of[ _-]memory\b|OUT_OF_MEMORY|\boom\b|\b(OutOf)?MemoryError\b|\bstd::bad_alloc\b|\bResourceExhaustedError\b'
      killed: '^\s*Killed(: 9)?\s*$|\bexit(ed with)? code:? 137\b|\b(kernel|os|system) kills\b|\b(exhausts?|uses? up|consumes? all|eats? (up )?all) (\S+ ){0,3}(memory|ram)\b|\bmemory exhaustion\b'

# These add no symptom and no label. A denial, such as "the result is not wrong", does not count.
claims:
  exception:
    patterns:
      raises: '\b(raises?|raised|throws?|thrown|errors? out)\b|\b(an?|this|following|the) (\w+ )?(error|exception)\b|^(\S+ ){0,8}error\b'
      fails: '\b(fails?|failed|failing|broken|breaks|rejects?|rejected|unsupported|unable to|cannot)\b|(\bnot|n.t) (work(s|ing)?|support(ed)?|possible|recogni[sz]ed|accepted|allow)\b'
  wrong-result:
    patterns:
      wrong: '\b(wrong(ly)?|incorrect(ly)?|unexpected(ly)?|erroneous|garbage|invalid (results?|outputs?|values?)|miscompil\w+|not (correct|right))\b'
      not a number: '\b(returns?|gives?|produces?|outputs?|yields?|results? in|becomes?|is|are) \W?-?(nans?|inf|infinity|zeros?|false|none)\b|\bnan (gradients?|results?|outputs?|values?|loss)\b'
      wished value: '\b(should|ought to|supposed to|expected to) (be|return|give|print|output|equal|match|hold|leave|show|have|produce|keep)\b|\binstead of\b|\bexpected( \w+)?:|\bi (would )?expect(ed)?\b'
      lost: '\b(loses?|drops?|ignores?|skips?|clobbers?|overwrites?|repeated|overflows?|truncates?)\b'
  disagreement:
    patterns:
      differ: '\binconsisten\w+|\bdiffer(s|ent(ly)?|ences?|ing)?\b|\bdiscrepanc\w+|\bmismatch\w*|\bdisagree\w*|\bdiverge\w*|\bunlike\b|\bchanges the (value|result|output)|(\bnot|n.t) (match|equal|the same|consistent|agree)\b|\b(same|identical|equal) (\w+ ){0,2}(results?|outputs?|values?|shapes?)\b'
  precision:
    patterns:
      digits: '\b(im)?precis(e|ion)\b|\b(in)?accura(te|cy)\b|\bdigits\b|\bround(s|ing|-?off)\b|\bulps?\b|\bbit-?(for-bit|wise (equal|identical)|exact)\b|\bnumerical(ly)? (error|differen|unstable|instab)\w*'
  missing-error:
    patterns:
      # Often said beside a wrong result, so this one counts only in a title.
      does not raise: '(\bnot|n.t|\bnever|\bfails to) (raise|throw|rais|report|give|cause|trigger)\w* (\S+ ){0,6}\S*(error|exception)|(\bnot|n.t|\bnever|\bfails to) (raise|throw|reject|validate)\w*(\s*([.,]|$)| (in|on|for|when|under|with|if)\b)'
      should raise: '\b(should|ought to|must|better to|supposed to|expected to|expect \S+( \S+)? to) (also |instead |be )?(raised?|thrown?|error|rejected|reject|fail|asserted|validated?)\b|\b(error|exception) (is|was|should be) (expected|raised)\b'
      accepts: '\bsilently (accept|succeed|pass|allow)\w*|\b(missing|lacks?|lack of) (\S+ ){0,3}(validation|checks?|checking)\b|\baccepts? (\S+ ){0,2}(invalid|illegal|negative|out-of-\w+)\b'
  warning:
    patterns:
      warning: '\bwarn(s|ings?)\b|\b(error|internal|noisy|spurious) (logs?|messages?)\b|\blog spam\b'
  platform:
    patterns:
      accelerator: '\btpus?\b|\bmetal\b|\bmps\b|\bxpu\b|\bnnapi\b|\bnpu\b|\bpluggable ?device\b|\bdirectml\b'
      processor: '\b(aarch64|arm64|armv\d|apple silicon|m[1-4] (mac|chip|pro|max)\w*|raspberry pi|s390x|ppc64\w*|risc-?v|avx-?512\w*|amx)\b'
      system: '\b(on|in|under|for) (windows|mac ?os|mac|osx|android|ios)\b|\b(windows|macos|android)[ -](only|specific|platform|build)\b'
  debug-build:
    patterns:
      debug: '\bdebug (build|mode|binary|version)s?\s*([^:\w\s]|$|[a-z])|\bdebug build: true|-c dbg\b|--config=dbg\b|(?-i:\bDCHECK)'
      sanitizer: '\b(address|memory|thread|leak|undefinedbehavior) ?sanitizer\b|\b(a|m|t|ub)san\b|\bvalgrind\b|\bcompute-sanitizer\b'

# A crash alone is not a security report: these are a reporter's claim that it can be abused.
security:
  patterns:
    vulnerability: '\bvulnerabilit(y|ies)\b|\bvulnerable to (\S+ ){0,3}(attacks?|injection|overflow|traversal|execution|dos|denial)\b'
    security issue: '\bsecurity (issue|bug|flaw|hole|risk|impact|report)s?\b'
    advisory: '\bCVE-\d{4}-\d{4,}\b|\bGHSA(-\w{4}){3}\b'
    code execution: '\b(remote|arbitrary) (code|command) execution\b|\bexecut\w+ arbitrary (code|commands?)\b|(?-i:\bRCE\b)'
    attack: '\bexploitable\b|\b(an|remote|local) attacker (can|could|may|might|who)\b|\battacker[ -]controlled\b|\b(path|directory) traversal\b|\bzip[ -]?slip\b|\b(command|code|sql) injection\b|\bprivilege escalation\b'

labels:
  kind:
    bug: ["type:bug", bug, kind/bug]
    build/install: ["type:build/install", build/install, "module: build", installation, build]
    performance: ["type:performance", performance, "module: performance", kind/performance]
    support: ["type:support", question, support, "type:question", kind/support]
    feature: ["type:feature", enhancement, feature, feature request, kind/feature]
    docs: ["type:docs", "type:docs-bug", documentation, docs, "module: docs", kind/documentation]
  os:
    linux: ["os:linux", "subtype: ubuntu/linux", linux, "platform:linux"]
    windows: ["os:windows", "subtype:windows", "module: windows", windows, "platform:windows"]
    wsl: ["os:wsl", wsl2, wsl, "module: wsl", "subtype:wsl"]
    macos: ["os:macos", "subtype:macOS", "module: macos", macos, "platform:macos"]
    android: ["os:android", android, "module: android", "platform:android"]
    ios: ["os:ios", ios, "module: ios", "platform:ios"]
  version: ["version:{version}", "v{version}", "{version}"]
  size: ["size:{size}"]
  size_from: {XS: 0, S: 10, M: 50, L: 250, XL: 1000}
  reproduced: [reproduced, "stat:reproduced", "status:reproduced"]
  regression: [regression, "type:regression", regression issue, kind/regression]
  duplicate: [duplicate, "stat:duplicate", "type:duplicate", triage/duplicate]
  awaiting_response: ["stat:awaiting response", awaiting response, needs info, needs reproduction, waiting for response, more information needed]
  stale_exempt: [keep-open, no-stale, never-stale, stale-exempt, lifecycle/frozen]
