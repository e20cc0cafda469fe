/* Conversions between angstrom, fs, eV, amu, K and GPa, from CODATA 2018. */
#ifndef MD_BASE_UNITS_H
#define MD_BASE_UNITS_H

#define MD_JOULE_PER_EV 1.602176634e-19
#define MD_KG_PER_AMU 1.66053906660e-27

/* eV per K */
#define MD_BOLTZMANN (1.380649e-23 / MD_JOULE_PER_EV)

/* e^2 / (4 pi epsilon_0) in eV angstrom, to the digits that LAMMPS and GPUMD use */
#define MD_COULOMB 14.399645

/* 1 eV / (angstrom amu) in angstrom / fs^2. Its inverse is 1 amu angstrom^2 / fs^2 in eV. */
#define MD_ACCELERATION_UNIT (MD_JOULE_PER_EV / MD_KG_PER_AMU * 1e-10)

#define MD_GPA_PER_EV_PER_CUBIC_ANGSTROM (MD_JOULE_PER_EV * 1e21)
#define MD_KJ_PER_MOL_PER_EV (MD_JOULE_PER_EV * 6.02214076e20)
#define MD_N_PER_M_PER_EV_PER_SQUARE_ANGSTROM (MD_JOULE_PER_EV * 1e20)
#define MD_NN_PER_EV_PER_ANGSTROM (MD_JOULE_PER_EV * 1e19)
#define MD_W_PER_M_PER_EV_PER_ANGSTROM_FS (MD_JOULE_PER_EV * 1e25)
#define MD_GW_PER_M2_PER_EV_PER_ANGSTROM2_FS (MD_JOULE_PER_EV * 1e26)
#define MD_M_PER_S_PER_ANGSTROM_PER_FS 1e5
#define MD_FS_PER_NS 1e6
#define MD_THZ_PER_INVERSE_FS 1e3

#endif
