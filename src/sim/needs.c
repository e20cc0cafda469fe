#include "sim/needs.h"

#include "backend/backend.h"
#include "base/memory_limit.h"
#include "forces/nep/model.h"
#include "formats/h5md_writer.h"
#include "measure/fft_window.h"

/* Bytes for each atom, by backend and precision, as measured on a pristine sheet. Defects add to
 * them. With cuda, the host holds the system, the rollback state and one fetched frame. */
static const double HOST_BYTES[][2] = {[MD_BACKEND_CUDA] = {182, 206},
                                       [MD_BACKEND_CPU] = {750, 790},
                                       [MD_BACKEND_REFERENCE] = {450, 450}};
static const double DEVICE_BYTES[2] = {225, 289};
static const double CHECKPOINT_BYTES = 134, CONSTANT_BYTES = 16;

/* What REBO and AIREBO add to those, by backend and precision. Those of cuda are on the device. */
static const double BONDED_BYTES[MD_BONDED_FORCE_COUNT][MD_BACKEND_REFERENCE + 1][2] = {
    [MD_BONDED_rebo] = {[MD_BACKEND_CUDA] = {675, 1140},
                        [MD_BACKEND_CPU] = {160, 425},
                        [MD_BACKEND_REFERENCE] = {340, 340}},
    [MD_BONDED_airebo] = {[MD_BACKEND_CUDA] = {1140, 1650},
                          [MD_BACKEND_CPU] = {460, 790},
                          [MD_BACKEND_REFERENCE] = {2830, 2830}}};

/* What pair forces add, by backend: bytes for each atom, and for each entry of their list. Those of
 * cuda are on the device. */
static const double PAIR_BYTES[][2] = {
    [MD_BACKEND_CUDA] = {124, 9}, [MD_BACKEND_CPU] = {184, 16}, [MD_BACKEND_REFERENCE] = {80, 16}};

/* The same for the interlayer force: for each atom by precision, and for each of its neighbours. */
static const struct {
    double atom[2], neighbor;
} INTERLAYER_BYTES[] = {[MD_BACKEND_CUDA] = {{430, 600}, 4.1},
                        [MD_BACKEND_CPU] = {{190, 300}, 0.9},
                        [MD_BACKEND_REFERENCE] = {{180, 180}, 16}};

/* NEP's bytes follow from the model, and from the entries in an atom's list. On the device, a row
 * of that list is a quarter wider than it must be, and a third of the entries are angular ones. */
static double nep_bytes(const md_setup *setup, int kind, int precision) {
    double real = precision == MD_PRECISION_DOUBLE ? 8 : 4, entries = setup->nep_list_length;
    if (kind == MD_BACKEND_REFERENCE)
        return 16 * entries;
    if (kind == MD_BACKEND_CPU)
        return (24 + 3 * real) * entries;
    const md_nep *nep = setup->potential.bonded.parameters;
    const md_nep_sizes *size = &nep->size;
    int moments = size->functions[MD_NEP_ANGULAR] * (size->l_max <= 4 ? 24 : 80);
    int inputs = setup->system.elements.count * size->terms[MD_NEP_RADIAL] +
                 size->functions[MD_NEP_ANGULAR] * md_nep_invariants(size);
    return (20 + 4 * real / 3) * entries + real * (moments + inputs) + MD_ADDED_VALUES * (8 + real);
}

static double window_bytes(const md_setup *setup) {
    return (double)setup->longest_window * sizeof(float);
}

/* With cuda, the host and the device each hold this much. */
static double spectrum_bytes(const md_setup *setup, int kind) {
    bool copied = kind == MD_BACKEND_CUDA && setup->longest_window <= MD_MOST_COPIED_SAMPLES;
    return (1 + copied) * window_bytes(setup);
}

/* Bytes that a run takes whatever its number of atoms. */
static const double HOST_BASE = 3e7, DEVICE_BASE = 1e7, DISK_BASE = 3e5;

md_needs md_needs_of(const md_setup *setup) {
    const md_settings *settings = &setup->settings;
    int kind = md_backend_choose(&settings->engine), precision = settings->engine.precision;
    double atoms = setup->atoms, frame = 0;
    for (int f = 0; f < MD_FIELD_COUNT && settings->output.trajectory_every > 0; f++)
        frame += settings->output.fields & MD_FIELD_BIT(f) ? 8 * md_field_widths[f] : 0;
    double pairs = setup->potential.pairs.count > 0
                       ? PAIR_BYTES[kind][0] + PAIR_BYTES[kind][1] * setup->pair_list_length
                       : 0;
    double added = pairs + BONDED_BYTES[settings->potential.bonded][kind][precision];
    if (settings->potential.bonded == MD_BONDED_nep)
        added += nep_bytes(setup, kind, precision);
    if (md_potential_has_interlayer(&setup->potential))
        added += INTERLAYER_BYTES[kind].atom[precision] +
                 INTERLAYER_BYTES[kind].neighbor * setup->interlayer_list_length;
    bool on_device = kind == MD_BACKEND_CUDA;
    double spectrum = spectrum_bytes(setup, kind);
    md_h5md_header header = md_setup_header(setup);

    /* The output thread buffers two frames, and a new checkpoint is written beside the old one. */
    return (md_needs){
        .backend = md_backend_names[kind],
        .atoms = setup->atoms,
        .steps = setup->total_steps,
        .host_bytes = HOST_BASE + spectrum +
                      atoms * (HOST_BYTES[kind][precision] + 2 * frame + (on_device ? 0 : added)),
        .device_bytes =
            on_device ? DEVICE_BASE + spectrum + atoms * (DEVICE_BYTES[precision] + added) : 0,
        .disk_bytes = DISK_BASE + md_h5md_series_bytes(&header) + 2 * window_bytes(setup) +
                      atoms * (CONSTANT_BYTES + 2 * CHECKPOINT_BYTES),
    };
}

md_status md_needs_check_memory(const md_setup *setup, md_error *error) {
    md_status status = md_memory_check(setup->atoms, md_needs_of(setup).host_bytes, error);
    if (status != MD_OK && setup->longest_window > 0)
        md_error_prefix(error, "with a spectrum whose window takes %.3g GB",
                        1e-9 * window_bytes(setup));
    return status;
}
