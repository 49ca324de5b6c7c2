judging:
  wrappers: [compile, tensor, script, trace, export, no_grad, vmap]
  references: [uncompiled, original]
  subjects: [torch, pytorch, compile, inductor, dynamo, export, exported, script, scripted, traced]

  stock_wording:
    - 'INTERNAL ASSERT FAILED at \S+|please report a bug to PyTorch|Exception raised from .*'
    - "backend='\\w+' raised|Set TORCH(DYNAMO_VERBOSE|_LOGS)=.*|from user code"
    - 'Dynamo failed to run FX node with fake tensors|Could this error message be improved.*'

  internal_errors:
    - 'INTERNAL ASSERT FAILED at "?(?P<place>[\w./\\:-]+?\.\w+)"?:\d+'

  removed_api:
    - 'deprecated since version \S+ and is now removed|is no longer supported'

  gpu_in_use:
    - "device='cuda"

  switches:
    mkldnn:
      title: oneDNN (MKLDNN)
      path: aten/src/ATen/native/mkldnn
      before: |
        import torch
        torch.backends.mkldnn.enabled = False
    inductor:
      title: Inductor
      path: torch/_inductor
      when: &compiles ['\bcompile\b|_dynamo']
      before: |
        import torch
        torch.compiler.set_stance(force_backend="aot_eager")
    aot-autograd:
      title: AOTAutograd
      path: torch/_functorch
      when: *compiles
      before: |
        import torch
        torch.compiler.set_stance(force_backend="eager")
    dynamo:
      title: Dynamo
      path: torch/_dynamo
      when: *compiles
      before: |
        import torch
        torch.compiler.set_stance("force_eager")
