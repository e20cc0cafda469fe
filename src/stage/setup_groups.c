#include "stage/stage_setup.h"

#include <stdio.h>

/* What a stage's rules say of one atom. */
typedef struct {
    int role;                 /* or MD_UNSET */
    bool fixed;               /* and not moved */
    const char *by, *sped_by; /* whose rule gave it its role, and a starting velocity */
} claim;

typedef struct {
    const md_stage *stage;
    uint32_t bit[MD_MAX_RULES];
    int role[MD_MAX_RULES];
} rule_book;

static md_status refuse_two(int i, const char *first, const char *second, md_error *error) {
    return MD_REFUSE(error, "two rules for one atom: atom %d is under both \"%s\" and \"%s\"", i,
                     first, second);
}

static md_status take_role(claim *c, int i, int role, bool fixed, const char *by, md_error *error) {
    if (c->by && !(fixed && c->fixed))
        return refuse_two(i, c->by, by, error);
    *c = (claim){role, fixed, by, c->sped_by};
    return MD_OK;
}

static md_status claim_atom(const rule_book *book, uint32_t groups, bool clamped, int i, claim *c,
                            md_error *error) {
    *c = (claim){.role = MD_UNSET};
    if (groups & MD_MASKED)
        MD_TRY(take_role(c, i, MD_ROLE_HELD, true, "move_mask", error));
    if (clamped)
        MD_TRY(take_role(c, i, MD_ROLE_HELD, true, "indent.membrane", error));
    for (int r = 0; r < book->stage->rule_count; r++) {
        const md_group_rule *rule = &book->stage->rules[r];
        if (!(groups & book->bit[r]))
            continue;
        if (book->role[r] != MD_UNSET)
            MD_TRY(take_role(c, i, book->role[r], rule->fixed == true, rule->name, error));
        if (!isnan(rule->velocity[0]) && c->sped_by)
            return refuse_two(i, c->sped_by, rule->name, error);
        c->sped_by = isnan(rule->velocity[0]) ? c->sped_by : rule->name;
    }
    return c->role == MD_ROLE_HELD && c->sped_by ? refuse_two(i, c->by, c->sped_by, error) : MD_OK;
}

/* Sets *role to the new bath's. */
static md_status add_bath(md_protocol *p, const md_bath_settings *keys, int *role,
                          md_error *error) {
    if (p->bath_count == MD_MAX_BATHS)
        return MD_REFUSE(error, "the stage is over the limit of %d baths", MD_MAX_BATHS);
    double last = isnan(keys->final_temperature) ? keys->temperature : keys->final_temperature;
    *role = p->bath_count++;
    p->bath[*role] = (md_bath){
        (md_thermostat)keys->thermostat, {keys->temperature, last}, keys->coupling_time, 0};
    return MD_OK;
}

static md_status open_book(rule_book *book, md_protocol *p, const md_settings *settings,
                           md_error *error) {
    if (book->stage->rule_count > MD_MAX_RULES)
        return MD_REFUSE(error, "the stage is over the limit of %d rules for groups", MD_MAX_RULES);
    for (int r = 0; r < book->stage->rule_count; r++) {
        const md_group_rule *rule = &book->stage->rules[r];
        book->bit[r] = 1U << md_settings_find_group(settings, rule->name);
        book->role[r] = rule->fixed == true || !isnan(rule->move[0]) ? MD_ROLE_HELD : MD_UNSET;
        if (!isnan(rule->bath.temperature))
            MD_TRY(add_bath(p, &rule->bath, &book->role[r], error));
    }
    return MD_OK;
}

/* Where the sphere stands before its height is known. */
static md_status aim_indenter(md_plan *plan, const md_system *system,
                              const md_indent_settings *keys, md_error *error) {
    if (plan->span.inside[2])
        return MD_REFUSE(error, "indentation is along z, so it needs a sheet in the xy plane");
    md_indenter *indenter = &plan->protocol.indenter;
    *indenter = (md_indenter){keys->radius, keys->stiffness,
                              keys->speed,  {keys->centre[0], keys->centre[1], -INFINITY},
                              system->cell, md_cell_axes(&system->cell)};
    for (int c = 0; c < 2 && isnan(keys->centre[0]); c++) {
        indenter->start[c] = 0;
        for (int i = 0; i < system->count; i++)
            indenter->start[c] += system->position[c][i] / system->count;
    }
    return MD_OK;
}

/* Lifts the sphere off this atom, and says whether the atom is outside the membrane. */
static bool clear_indenter(md_indenter *indenter, const md_system *system, double membrane, int i) {
    double r[3];
    md_gather(system->position, i, r);
    double aside = md_cell_planar_distance(&indenter->cell, &indenter->axes, indenter->start, r);
    if (aside < fmin(indenter->radius, membrane))
        indenter->start[2] = fmax(indenter->start[2],
                                  r[2] + sqrt(indenter->radius * indenter->radius - aside * aside));
    return aside >= membrane;
}

/* Momentum stays at zero only if nothing holds the atoms and one bath, or none, has them all. */
static md_status count_freedoms(md_plan *plan, const int members[MD_ROLES], int atoms,
                                md_error *error) {
    md_protocol *p = &plan->protocol;
    bool whole = members[0] == atoms || members[MD_ROLE_FREE] == atoms;
    p->holds_atoms = members[MD_ROLE_HELD] > 0;
    p->stills_momentum = whole && p->bath_count == 1 && p->bath[0].thermostat == MD_LANGEVIN;
    if (!whole || p->stills_momentum)
        plan->spins = 0;
    plan->freedoms = 3.0 * (atoms - members[MD_ROLE_HELD]) - 3 * whole - plan->spins;
    for (int b = 0; b < p->bath_count; b++) {
        p->bath[b].freedoms = whole ? plan->freedoms : 3.0 * members[b];
        if (p->bath[b].freedoms < 1)
            return MD_REFUSE(error, "no atom is left free to move under the stage's thermostat");
    }
    return MD_OK;
}

md_status md_plan_roles(md_plan *plan, const md_setup *setup, const md_stage *stage,
                        md_error *error) {
    const md_system *system = &setup->system;
    md_protocol *p = &plan->protocol;
    int others = md_stage_minimizes(stage) ? 0 : MD_ROLE_FREE, members[MD_ROLES] = {0}, clamps = 0;
    if (!isnan(stage->bath.temperature))
        MD_TRY(add_bath(p, &stage->bath, &others, error));
    rule_book book = {.stage = stage};
    MD_TRY(open_book(&book, p, &setup->settings, error));
    bool indents = md_stage_indents(stage);
    if (indents)
        MD_TRY(aim_indenter(plan, system, &stage->indent, error));

    for (int i = 0; i < system->count; i++) {
        bool clamped = indents && clear_indenter(&p->indenter, system, stage->indent.membrane, i);
        claim c;
        MD_TRY(claim_atom(&book, system->groups[i], clamped, i, &c, error));
        plan->roles[i] = (uint8_t)(c.role == MD_UNSET ? others : c.role);
        members[plan->roles[i]]++;
        clamps += clamped;
    }
    if (indents && clamps == 0)
        return MD_REFUSE(error, "indent.membrane is wider than the sheet, so no atom is clamped");
    if (indents && isinf(p->indenter.start[2]))
        return MD_REFUSE(error, "no atom of the membrane is under the indenter");
    return count_freedoms(plan, members, system->count, error);
}
