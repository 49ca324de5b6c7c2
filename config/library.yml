# What the profile of any library starts from. Its own metadata is laid over this.

running:
  noise: [^Fontconfig error, Matplotlib is building the font cache]
  warm_up:  # Matplotlib lists the machine's fonts at its first use
    when: ['\b(matplotlib|pylab|seaborn)\b']
    source: |
      import contextlib
      with contextlib.suppress(ImportError):
          import matplotlib.font_manager
  packages:
    # Scripts in the reports of every numerical library use these, whether or not it names them.
    allowed:
      matplotlib: matplotlib
      numpy: numpy
      pandas: pandas
      pytest: pytest
      scipy: scipy
