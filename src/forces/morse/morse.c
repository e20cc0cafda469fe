#include "forces/morse/morse.h"

/* The most that alpha times distance may be. With more, y^2 could overflow single precision. */
static const double LARGEST_EXPONENT = 36;

const md_key md_morse_keys[] = {
    MD_FORCE_KEY("depth", MD_MORSE_DEPTH, MD_FROM(0, 1e3)),
    MD_FORCE_KEY("alpha", MD_MORSE_ALPHA, MD_POSITIVE(1e3)),
    MD_FORCE_KEY("distance", MD_MORSE_DISTANCE, MD_POSITIVE(MD_MAX_PAIR_CUTOFF)),
    MD_FORCE_KEY("cutoff", MD_MORSE_CUTOFF, MD_POSITIVE(MD_MAX_PAIR_CUTOFF)),
    {0},
};

static md_status check(const double *parameter, const md_config_group *section, md_error *error) {
    if (parameter[MD_MORSE_ALPHA] * parameter[MD_MORSE_DISTANCE] <= LARGEST_EXPONENT)
        return MD_OK;
    return md_config_group_refuse(section, "alpha", error,
                                  "times 'distance' is over the limit of %g. Alpha is per angstrom",
                                  LARGEST_EXPONENT);
}

const md_radial_force md_morse_force = {
    .name = "morse", .cutoff = MD_MORSE_CUTOFF, .check = check, .reference = md_morse_reference};
