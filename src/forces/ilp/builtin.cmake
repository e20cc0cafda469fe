# The built-in parameter sets: each name, and its file.
md_embed(md_ilp_builtin data/potentials ouyang-2018 BNCH_ouyang_2018.ilp)
