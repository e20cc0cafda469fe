/* A twisted bilayer is periodic if the turn takes the lattice vector m a1 + n a2 of one layer to
 * n a1 + m a2 of the other. Its angle then has tan(angle / 2) = (n - m) / (sqrt(3) (n + m)). */
#include "structure/stack.h"

#include "base/memory.h"
#include "structure/edit.h"

#include <inttypes.h>

/* A cell for twist_angle may miss it by this fraction, and by no more than these degrees. */
static const double ANGLE_FRACTION = 0.02, ANGLE_DEGREES = 0.1;

/* In degrees. The cell of a smaller angle is far over the limit of atoms. */
static const double LEAST_ANGLE = 1e-3;

static const struct {
    const char *name;
    int period; /* in layers */
} STACKINGS[] = {[MD_STACKING_AB] = {"AB", 2},
                 [MD_STACKING_AA] = {"AA", 1},
                 [MD_STACKING_ABC] = {"ABC", 3},
                 [MD_STACKING_AA_PRIME] = {"AA'", 2}};

static int stacking_of(const md_stack_settings *stack) {
    return stack->stacking == MD_UNSET ? MD_STACKING_AB : stack->stacking;
}

md_status md_stack_check_keys(const md_structure_settings *keys, const md_config *config,
                              md_error *error) {
    const md_stack_settings *stack = &keys->stack;
    bool twisted = md_stack_is_twisted(stack), has_stacking = stack->stacking != MD_UNSET;
    const struct {
        bool wrong;
        const char *key, *why;
    } rules[] = {
        {stack->twist[0] != MD_UNSET && !isnan(stack->twist_angle), "structure.twist_angle",
         "does not go with 'twist', which sets the angle too"},
        {stack->twist[0] != MD_UNSET && stack->twist[0] == stack->twist[1], "structure.twist",
         "needs two different numbers, as in [8, 9]. For no twist, use layers = 2"},
        {fabs(stack->twist_angle) < LEAST_ANGLE && keys->shape != MD_SHAPE_FLAKE,
         "structure.twist_angle",
         "no periodic cell has an angle under 0.001 degrees. For no twist, use layers = 2"},
        {twisted && stack->layers != MD_UNSET && stack->layers != 2, "structure.layers",
         "must be 2 with a twist, which builds a bilayer. Further layers go in structure.add"},
        {twisted && has_stacking, "structure.stacking",
         "does not go with a twist, whose stacking changes from place to place"},
        {!md_stack_is_given(stack) && has_stacking, "structure.stacking", "needs 'layers'"},
        {!md_stack_is_given(stack) && !isnan(stack->spacing), "structure.spacing",
         "needs 'layers', 'twist' or 'twist_angle'"},
        {stack->stacking == MD_STACKING_AA_PRIME && keys->lattice != MD_LATTICE_HBN,
         "structure.stacking", "\"AA'\" puts boron over nitrogen, so it needs lattice = \"hbn\""},
    };
    for (int k = 0; k < MD_COUNT_OF(rules); k++)
        MD_TRY(md_config_refuse_if(rules[k].wrong, config, rules[k].key, rules[k].why, error));
    int period = STACKINGS[stacking_of(stack)].period;
    if (keys->periodic[2] != true || stack->layers == MD_UNSET || stack->layers % period == 0)
        return MD_OK;
    return md_config_group_refuse(&(md_config_group){config, "structure"}, "layers", error,
                                  "%s stacking does not close along the periodic z axis with "
                                  "%" PRId64 ": it needs a multiple of %d layers",
                                  STACKINGS[stacking_of(stack)].name, stack->layers, period);
}

static double angle_of(const int64_t index[2]) {
    return 360 / M_PI *
           atan2((double)(index[1] - index[0]), sqrt(3) * (double)(index[0] + index[1]));
}

/* A cell grows with n - m, so the first difference that comes near enough gives the smallest. */
void md_stack_twist_cell(const md_stack_settings *stack, int64_t index[2]) {
    index[0] = stack->twist[0];
    index[1] = stack->twist[1];
    double wanted = fabs(stack->twist_angle);
    double tolerance = fmin(ANGLE_FRACTION * wanted, ANGLE_DEGREES);
    for (int64_t difference = 1; index[0] == MD_UNSET; difference++) {
        double sum = (double)difference / (sqrt(3) * tan(wanted * M_PI / 360));
        int64_t m = llround(fmax(sum - (double)difference, 0) / 2);
        if (fabs(angle_of((int64_t[]){m, m + difference}) - wanted) <= tolerance) {
            index[stack->twist_angle < 0] = m;
            index[stack->twist_angle > 0] = m + difference;
        }
    }
}

double md_stack_twist_angle(const md_structure_settings *keys) {
    if (keys->shape == MD_SHAPE_FLAKE && !isnan(keys->stack.twist_angle))
        return keys->stack.twist_angle;
    int64_t index[2];
    md_stack_twist_cell(&keys->stack, index);
    return angle_of(index);
}

static md_status build_turned_to_x(md_system *system, const md_honeycomb *lattice, int64_t m,
                                   int64_t n, md_error *error) {
    MD_TRY(md_supercell_build(system, lattice, (const int64_t[2][2]){{m, n}, {-n, m + n}}, error));
    double(*vector)[3] = system->cell.vector, edge = md_norm(vector[0]);
    md_matrix turn = md_edit_rotation(2, -180 / M_PI * atan2(vector[0][1], vector[0][0]));
    md_system_deform(system, &turn);
    system->cell = (md_cell){
        {{edge, 0, 0}, {edge / 2, edge * sqrt(3) / 2, 0}, {0, 0, MD_BOX_MARGIN}}, {true, true}};
    return MD_OK;
}

md_status md_stack_build_twisted_layer(md_system *system, const md_honeycomb *lattice,
                                       const md_stack_settings *stack, md_error *error) {
    int64_t index[2];
    md_stack_twist_cell(stack, index);
    return build_turned_to_x(system, lattice, index[0], index[1], error);
}

/* Destroy the layer after a failure too. */
static md_status build_upper_layer(md_system *upper, md_setup *setup, const md_honeycomb *lattice,
                                   md_error *error) {
    const md_structure_settings *keys = &setup->settings.structure;
    double angle = md_stack_twist_angle(keys);
    if (keys->shape == MD_SHAPE_FLAKE) {
        md_matrix turn = md_edit_rotation(2, angle);
        MD_TRY(md_system_copy(upper, &setup->system, error));
        md_system_deform(upper, &turn);
        return md_setup_note(setup, error, "twist        %.5g degrees", angle);
    }
    int64_t index[2];
    md_stack_twist_cell(&keys->stack, index);
    MD_TRY(build_turned_to_x(upper, lattice, index[1], index[0], error));
    return md_setup_note(setup, error,
                         "twist        %.5g degrees, in the cell [%" PRId64 ", %" PRId64 "]", angle,
                         index[0], index[1]);
}

static md_status add_twisted_layer(md_setup *setup, const md_honeycomb *lattice, md_error *error) {
    md_system upper = {0};
    md_status status = build_upper_layer(&upper, setup, lattice, error);
    if (status == MD_OK)
        status = md_edit_join(&setup->system, &upper, error);
    md_system_destroy(&upper);
    return status;
}

/* A shift by the bond from the first sublattice to the second takes A to B. The opposite shift
 * takes it to C. */
static md_status add_stacked_layers(md_system *system, const md_honeycomb *lattice, int stacking,
                                    int layers, md_error *error) {
    static const double SHIFTS[3] = {0, 1, -1};
    int per_layer = system->count;
    MD_TRY(md_edit_append(system, (int64_t)per_layer * (layers - 1), error));
    for (int i = per_layer; i < system->count; i++) {
        int place = i / per_layer % STACKINGS[stacking].period;
        md_edit_copy_atom(system, i, system, i % per_layer);
        if (stacking != MD_STACKING_AA_PRIME) {
            system->position[0][i] += SHIFTS[place] * lattice->bond * sqrt(3) / 2;
            system->position[1][i] += SHIFTS[place] * lattice->bond / 2;
        } else if (place == 1) {
            int other = lattice->element[md_system_is(system, i, lattice->element[0])];
            MD_TRY(md_system_set_element(system, i, other, error));
        }
    }
    return MD_OK;
}

md_status md_stack_build(md_setup *setup, const md_honeycomb *lattice, md_error *error) {
    const md_structure_settings *keys = &setup->settings.structure;
    const md_stack_settings *stack = &keys->stack;
    md_system *system = &setup->system;
    if (!md_stack_is_given(stack))
        return MD_OK;
    int per_layer = system->count, layers = md_stack_layers(stack);
    MD_TRY(md_stack_is_twisted(stack)
               ? add_twisted_layer(setup, lattice, error)
               : add_stacked_layers(system, lattice, stacking_of(stack), layers, error));
    double spacing = isnan(stack->spacing) ? MD_USUAL_THICKNESS : stack->spacing;
    for (int i = 0; i < system->count; i++) {
        system->layer[i] = i / per_layer;
        system->position[2][i] = system->layer[i] * spacing;
    }
    setup->stack_height = (layers - 1) * spacing;
    system->cell.vector[2][2] =
        setup->stack_height + (keys->periodic[2] == true ? spacing : MD_BOX_MARGIN);
    return MD_OK;
}
