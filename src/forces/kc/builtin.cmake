# The built-in parameter sets: each name, and its file.
md_embed(md_kc_builtin data/potentials ouyang-2018 CH_ouyang_2018.kc)
