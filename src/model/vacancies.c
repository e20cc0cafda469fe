#include "model/vacancies.h"

#include "base/random.h"

void md_vacancies_make(md_system *system, double fraction, uint64_t seed) {
    double wanted = round(fraction * system->count);
    int kept = 0;
    for (int i = 0; i < system->count; i++) {
        md_random_bits bits = md_random(seed, MD_RANDOM_VACANCIES, 0, (uint32_t)i);
        if (md_random_uniform(bits.word[0]) * (system->count - i) < wanted) {
            wanted--;
            continue;
        }
        for (int c = 0; c < 3; c++) {
            system->position[c][kept] = system->position[c][i];
            system->velocity[c][kept] = system->velocity[c][i];
        }
        system->mass[kept] = system->mass[i];
        system->species[kept++] = system->species[i];
    }
    system->count = kept;
}
