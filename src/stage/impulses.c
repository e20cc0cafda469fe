#include "stage/impulses.h"

#include "model/elements.h"

/* In fs. Each is under a third of the shortest period of a bond, at which resonances begin. */
static const double LONGEST_INTERVAL = 6, LONGEST_WITH_HYDROGEN = 3;

void md_stages_warn_of_impulses(const md_setup *setup, const md_options *options) {
    const md_interlayer *interlayer = &setup->potential.interlayer;
    int hydrogen = md_elements_find(&setup->system.elements, MD_HYDROGEN);
    bool has_hydrogen = hydrogen >= 0 && md_interlayer_sees(interlayer, hydrogen);
    double longest = has_hydrogen ? LONGEST_WITH_HYDROGEN : LONGEST_INTERVAL;
    for (int s = 0; s < setup->settings.stage_count && interlayer->every > 1; s++) {
        const md_stage *stage = &setup->settings.stages[s];
        double interval = interlayer->every * stage->timestep;
        if (stage->steps == 0 || md_stage_minimizes(stage) || md_stage_adapts(stage) ||
            stage->measure.spectrum.points != MD_UNSET || interval <= longest * (1 + 1e-9))
            continue;
        md_warn(options,
                "stage \"%s\": impulses of the interlayer force every %g fs resonate with the "
                "vibrations of the bonds, and heat them. Set potential.interlayer.every to at "
                "most %.0f, which keeps them within %g fs",
                stage->name, interval, fmax(1, floor(longest * (1 + 1e-9) / stage->timestep)),
                longest);
        return;
    }
}
