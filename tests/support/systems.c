#include "support/systems.h"

#include "base/random.h"
#include "formats/xyz_structure.h"
#include "model/elements.h"
#include "model/velocities.h"
#include "structure/defects.h"
#include "structure/honeycomb.h"
#include "support/check.h"

double draw(uint32_t *counter, double low, double high) {
    md_random_bits bits = md_philox(2010, (md_random_bits){{(*counter)++, 0, 0, 0}});
    return low + (high - low) * md_random_uniform(bits.word[0]);
}

md_system make_vacant_sheet(int nx, int ny, double temperature, double fraction) {
    md_system system;
    ASSERT_OK(md_sheet_build(&system, &(md_honeycomb){{MD_CARBON, MD_CARBON}, 1.44},
                             (const int64_t[]){nx, ny}, &error));
    ASSERT_OK(md_defects_vacate(&system, fraction, 1, &error));
    md_velocities_draw(&system, temperature, 1);
    return system;
}

md_system make_sheet(int nx, int ny, double temperature) {
    return make_vacant_sheet(nx, ny, temperature, 0);
}

md_system read_system(const char *name) {
    char path[1024];
    snprintf(path, sizeof path, "%s/%s", MD_DATA, name);
    md_reading reading = {.settings = &(md_settings){.structure = {.file = path, .frame = -1}}};
    ASSERT_OK(md_xyz_read(&reading, &error));
    md_system system = reading.system;
    reading.system = (md_system){0};
    md_reading_destroy(&reading);
    return system;
}

static double rounded(double x) {
    return ldexp(round(ldexp(x, 24)), -24);
}

void round_to_fixed_point(md_system *system) {
    for (int k = 0; k < 9; k++)
        system->cell.vector[k / 3][k % 3] = rounded(system->cell.vector[k / 3][k % 3]);
    for (int k = 0; k < 3 * system->count; k++)
        system->position[k % 3][k / 3] = rounded(system->position[k % 3][k / 3]);
}
