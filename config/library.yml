# What the profile of any library starts from. Its own metadata is laid over this.

running:
  noise: [^Fontconfig error, Matplotlib is building the font cache]
  packages:
    # Scripts in the reports of every numerical library use these, whether or not it names them.
    allowed:
      matplotlib: matplotlib
      numpy: numpy
      pandas: pandas
      pytest: pytest
      scipy: scipy
