# The built-in parameter sets: each name, and its file.
md_embed(md_tersoff_builtin data/potentials
  lindsay-broido-2010 C_lindsay_broido_2010.tersoff
  lindsay-broido-rescaled C_lindsay_broido_rescaled.tersoff
  kinaci-2012 BNC_kinaci_2012.tersoff
  erhart-albe-2005 SiC_erhart_albe_2005.tersoff
  tersoff-1988 Si_tersoff_1988.tersoff)
