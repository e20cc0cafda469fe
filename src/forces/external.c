#define MD_DOUBLE 1
#include "forces/external.h"

#include "forces/external_formula.h"

static md_status check_cell(const md_external_force *wall, const md_cell *cell, md_error *error) {
    for (int k = 0; k < 3; k++)
        if (cell->periodic[k] && fabs(md_dot(cell->vector[k], wall->direction)) > 1e-9)
            return MD_REFUSE(error,
                             "a wall must lie across an open axis, and the periodic cell vector %c "
                             "crosses this one. structure.periodic can open that axis",
                             "abc"[k]);
    return MD_OK;
}

/* An atom may touch a reflecting wall. The energy of any other is infinite there. */
static bool is_in_front(const md_external_force *wall, double distance) {
    return distance > 0 || (distance == 0 && wall->term.force == MD_NO_FORCE);
}

static md_status face_atoms(md_external_force *wall, int axis, const md_system *system,
                            md_error *error) {
    double low = INFINITY, high = -INFINITY, position = wall->origin[axis];
    for (int i = 0; i < system->count; i++) {
        low = fmin(low, system->position[axis][i]);
        high = fmax(high, system->position[axis][i]);
    }
    bool above = is_in_front(wall, low - position), below = is_in_front(wall, position - high);
    wall->direction[axis] = above ? 1 : -1;
    if (above == below)
        return MD_REFUSE(
            error,
            "the atoms reach from %c = %g to %g, and must all lie on one side of the wall at %g",
            "xyz"[axis], low, high, position);
    return MD_OK;
}

static md_status create_wall(md_external_force *wall, const md_wall_settings *keys,
                             const md_system *system, const md_config_group *section,
                             md_error *error) {
    for (int f = MD_NO_FORCE + 1; f < MD_RADIAL_FORCE_END; f++)
        if (md_config_group_has(section, md_radial_forces[f]->name)) {
            wall->term.force = f;
            memcpy(wall->term.parameter, keys->parameter[f], sizeof wall->term.parameter);
        }
    wall->origin[keys->axis] = keys->position;
    wall->direction[keys->axis] = 1;
    MD_TRY(md_config_locate_error(section->config, md_config_group_enter(section, "axis").path,
                                  check_cell(wall, &system->cell, error), error));
    return md_config_locate_error(section->config, md_config_group_enter(section, "position").path,
                                  face_atoms(wall, keys->axis, system, error), error);
}

md_status md_walls_create(md_walls *walls, const md_potential_settings *keys,
                          const md_system *system, const md_config *config, md_error *error) {
    *walls = (md_walls){.count = keys->wall_count};
    for (int w = 0; w < walls->count; w++) {
        md_config_group section =
            md_config_group_enter(&(md_config_group){config, "potential"}, "walls.[%d]", w);
        MD_TRY(create_wall(&walls->item[w], &keys->walls[w], system, &section, error));
    }
    return MD_OK;
}

md_status md_walls_check_cell(const md_walls *walls, const md_cell *cell, md_error *error) {
    for (int w = 0; w < walls->count; w++)
        MD_TRY(check_cell(&walls->item[w], cell, error));
    return MD_OK;
}

md_status md_walls_check_position(const md_walls *walls, const double position[3],
                                  md_error *error) {
    for (int w = 0; w < walls->count; w++)
        if (!is_in_front(&walls->item[w], md_wall_distance(&walls->item[w], position)))
            return MD_REFUSE(error, "the position is behind potential.walls.[%d]", w);
    return MD_OK;
}

static void add(md_external_forces *all, const md_external_force *force, bool is_sphere) {
    const md_force_term *term = &force->term;
    double cutoff = md_force_term_cutoff(term);
    all->item[all->count].force = *force;
    all->item[all->count].is_sphere = is_sphere;
    all->item[all->count].cutoff = cutoff;
    all->item[all->count++].shift =
        md_external_formula(term->force, term->parameter, cutoff, &(double){0});
}

void md_external_forces_collect(md_external_forces *all, const md_walls *walls,
                                const md_external_force *sphere, const md_cell *cell) {
    *all = (md_external_forces){.cell = *cell, .axes = md_cell_axes(cell)};
    for (const md_external_force *wall = walls->item; wall < walls->item + walls->count; wall++)
        if (wall->term.force == MD_NO_FORCE)
            all->reflecting[all->reflecting_count++] = *wall;
        else
            add(all, wall, false);
    if (sphere->term.force != MD_NO_FORCE)
        add(all, sphere, true);
}
