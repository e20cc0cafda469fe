// A coupled step in one pass over memory. A deferred step stores each atom as the final integrate
// leaves it, with its acceleration. The next step's tiles rescale, kick and drift their atoms as
// they load them, those of the halo too.
#pragma once

#include "coupled.cuh"

namespace MD_PRECISION {

struct deferral {
    bool pending;   // whether the last step was deferred
    bool one_group; // whether all atoms are in integration group 0, which spares the halo a load
    const md_real *acceleration[3]; // loaded even if nothing is pending, which spares a branch
};

// One thermostat's scale factor takes so few operations that every warp computes it, from the last
// step's sum. The update of the integrator state then needs no launch to wait for: one more block
// does it.
template <variant Variant> constexpr bool UPDATES_ITSELF = Variant == BATH;

// What rescale_and_move_atom does, for load_tile.
template <variant Variant> struct deferred_move {
    const launch &l;
    const coupling &d;
    const deferral &last;
    md_real scale;

    struct inputs {
        int atom;
        packed_info info;
        uint32_t memberships;
        md_real inverse_mass, acceleration[3];
    };

    __device__ inputs load(int atom) const {
        inputs in = {atom, last.one_group ? packed_info{} : load_info(l, atom),
                     label_of(l, d, narrow(d.features, Variant), atom).memberships,
                     l.inverse_mass[atom]};
        for (int c = 0; c < 3; c++)
            in.acceleration[c] = last.acceleration[c][atom];
        return in;
    }

    // Each thermostat reads the sum in its own branch. A wait for it before the branch would hold
    // up the other loads.
    __device__ void prepare() {
        if (!UPDATES_ITSELF<Variant>)
            return;
        const md_gpu_step_record *record = &d.batch_buffer->step_record[l.step];
        const unsigned long long *halves = d.batch_buffer->halves[MD_SUM_BATH][l.step];
        const md_bath_schedule *bath = &record->schedule.bath[0];
        if (d.integrator.bath[0].thermostat == MD_NOSE_HOOVER) {
            md_chain chain = record[-last.pending].integrator_state.chain[0];
            double dt = record->schedule.dt;
            scale = md_real(md_chain_scale(&chain, bath, dt, sum_of_halves(halves[0], halves[1])));
        } else {
            scale = md_real(md_bussi_scale(bath, sum_of_halves(halves[0], halves[1])));
        }
    }

    __device__ void move(md_atom one, const md_real_coefficients &coefficients, int atom, motion &m,
                         bool checked) const {
        md_step s = {narrow(d.features, Variant), &d.integrator, nullptr};
        md_atom_rescale(&one, s, &coefficients);
        initial_integrate_atom(l, d, s, coefficients, atom, one, m, l.step - 1, checked);
    }

    __device__ void apply(const inputs &in, motion &m, bool local) const {
        if (!last.pending)
            return;
        md_atom one = atom_of(m, in.acceleration, in.inverse_mass,
                              unpacked(in.info).integration_group, in.memberships);
        if constexpr (UPDATES_ITSELF<Variant>) {
            md_real_coefficients coefficients = {};
            coefficients.scale[0] = one.integration_group == 0 ? scale : 0;
            coefficients.first_kick = l.half_step;
            coefficients.drift = 2 * l.half_step;
            one.integration_group = 0;
            move(one, coefficients, in.atom, m, local);
        } else {
            move(one, coefficients_of(d.batch_buffer->step_record[l.step]), in.atom, m, local);
        }
    }
};

} // namespace MD_PRECISION
