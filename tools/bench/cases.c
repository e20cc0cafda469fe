#include "cases.h"

#include "base/lines.h"
#include "base/memory.h"
#include "formats/xyz_write.h"
#include "model/elements.h"
#include "model/velocities.h"
#include "sim/setup.h"
#include "structure/defects.h"
#include "structure/edit.h"
#include "structure/honeycomb.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Tersoff, Phys. Rev. B 39, 5566 (1989), and the lattice constant that it gives. */
#define SILICON_FILE "Si_1989.tersoff"
static const char SILICON_PARAMETERS[] = "Si Si Si 3 1 0 100390 16.217 -0.59825 0.78734 1.1e-6 "
                                         "1.7322 471.18 2.85 0.15 2.4799 1830.8\n";
static const double SILICON_LATTICE = 5.432;

static const bench_potential POTENTIALS[] = {
    [TERSOFF] = {"tersoff", "lindsay-broido-2010", 1.44, "tersoff", NULL, 1},
    [REBO] = {"rebo", "brenner-2002", 1.42, "rebo", "CH.rebo", 4},
    [AIREBO] = {"airebo", "stuart-2000", 1.40, "airebo 3.0 1 1", "CH.airebo", 12},
    [ILP] = {"tersoff", "lindsay-broido-2010", 1.44,
             "hybrid/overlay tersoff ilp/graphene/hbn 16.0 1", NULL, 180},
    [NEP22] = {"nep", "C_2022_NEP4.txt", 1.42, .cost = 50},
    [NEP24] = {"nep", "C_2024_NEP4.txt", 1.42, .cost = 80},
};

static const char *const STAGES[] = {
    [NVE] = "steps = 1e9;",
    [NVT] = "ensemble = \"nvt\"; temperature = 300; steps = 1e9;",
    [NPT] = "ensemble = \"npt\"; temperature = 300; steps = 1e9;",
    [TENSION] = "ensemble = \"npt\"; temperature = 300; steps = 4e7; tension = { rate = 1e-7; };",
    [HNEMD] = ("ensemble = \"nvt\"; temperature = 300; steps = 1e9; "
               "measure = { hnemd = { drive = [0.0, 1e-5, 0.0]; }; };"),
    [SPRING] =
        ("ensemble = \"nvt\"; temperature = 300; steps = 1e9; groups = ( { name = \"strip\"; "
         "spring = { stiffness = 10; velocity = [1e-5, 0.0, 0.0]; }; } );"),
    [FORCE] = ("ensemble = \"nvt\"; temperature = 300; steps = 1e9; "
               "groups = ( { name = \"strip\"; force = [1e-3, 0.0, 0.0]; } );"),
};

static const double LAYER_SPACING = 3.4;
static const char WALL[] = "walls = ( { axis = \"z\"; position = -2.92; "
                           "lj93 = { epsilon = 0.02; sigma = 3.4; cutoff = 10; }; } );";
static const char LJ[] = "pairs = ( { elements = [\"C\", \"C\"]; between = \"layers\"; "
                         "lj = { epsilon = 0.00239; sigma = 3.41; cutoff = 10; }; } );";

const bench_case bench_cases[] = {
    {"nve_1k", "960 atoms", {20, 12}, .timestep = 1},
    {"nve_10k", "10,080 atoms", {70, 36}, 1, .by_default = true},
    {"nve_100k", "100,800 atoms", {168, 150}, 1, .by_default = true},
    {"nve_1m", "995,328 atoms", {576, 432}, 1, .by_default = true},
    {"nve_10m", "10,000,800 atoms", {1800, 1389}, .timestep = 1},
    {"nve_100m", "100,016,640 atoms", {5760, 4341}, .timestep = 1},
    {"nvt_24k",
     "24,000 atoms with a Nose-Hoover chain",
     {100, 60},
     1,
     .stage = NVT,
     .by_default = true},
    {"npt_24k", "the same at zero stress", {100, 60}, 1, .stage = NPT},
    {"tension_24k",
     "the same, pulled at 1e-7 /fs with a free side",
     {100, 60},
     1,
     .stage = TENSION},
    {"hnemd_24k",
     "nvt_24k with a heat drive of 1e-5 /angstrom",
     {100, 60},
     1,
     .stage = HNEMD,
     .by_default = true},
    {"nvt_250k", "248,832 atoms with a Nose-Hoover chain", {288, 216}, 1, .stage = NVT},
    {"nvt_1m", "nve_1m with a Nose-Hoover chain", {576, 432}, 1, .stage = NVT},
    {"npt_1m", "the same at zero stress", {576, 432}, 1, .stage = NPT},
    {"pristine_100k",
     "nve_100k with a Nose-Hoover chain, at 0.25 fs",
     {168, 150},
     0.25,
     .stage = NVT},
    {"vacancies_100k",
     "the same with 1% vacancies",
     {168, 150},
     0.25,
     .sheet = VACANCIES,
     .stage = NVT},
    {"alloy_100k",
     "the same with a tenth of the C-C pairs made B-N",
     {168, 150},
     0.25,
     .sheet = MULTI_ELEMENT,
     .stage = NVT},
    {"hot_100k", "nve_100k drawn at 8,000 K, at 0.25 fs", {168, 150}, 0.25, .melts = true},
    {"silicon_110k", "110,592 atoms of crystalline silicon", {24, 24}, 1, .sheet = SILICON},
    {"stray_100k",
     "nve_100k with a free atom that flies off at a slant",
     {168, 150},
     1,
     .sheet = FREE_ATOM},
    {"spring_24k", "nvt_24k with a strip dragged by a spring", {100, 60}, 1, .stage = SPRING},
    {"force_24k", "nvt_24k with a force on a strip", {100, 60}, 1, .stage = FORCE},
    {"wall_24k", "nvt_24k on a 9-3 wall", {100, 60}, 1, .stage = NVT, .added_forces = WALL},
    {"lj_20k",
     "two layers of nve_10k, with Lennard-Jones between them",
     {70, 36},
     1,
     .sheet = BILAYER,
     .added_forces = LJ},
    {"lj_200k",
     "two layers of nve_100k, likewise",
     {168, 150},
     1,
     .sheet = BILAYER,
     .added_forces = LJ},
    {"rebo_10k", "10,080 atoms with REBO", {70, 36}, 0.5, .force = REBO, .by_default = true},
    {"rebo_100k", "100,800 atoms with REBO", {168, 150}, 0.5, .force = REBO, .by_default = true},
    {"airebo_10k", "10,080 atoms with AIREBO", {70, 36}, 0.5, .force = AIREBO, .by_default = true},
    {"airebo_100k",
     "100,800 atoms with AIREBO",
     {168, 150},
     0.5,
     .force = AIREBO,
     .by_default = true},
    {"airebo_ribbon_100k",
     "the same as a ribbon with hydrogen edges and 1% vacancies",
     {168, 150},
     0.5,
     .sheet = RIBBON,
     .force = AIREBO,
     .by_default = true},
    {"airebo_10m", "10,000,800 atoms with AIREBO", {1800, 1389}, 0.5, .force = AIREBO},
    {"ilp_20k",
     "two layers of nve_10k, with ILP between them",
     {70, 36},
     1,
     .sheet = STACK,
     .force = ILP},
    {"ilp_20k_every5",
     "the same, with an impulse on every fifth step",
     {70, 36},
     1,
     .sheet = STACK,
     .force = ILP,
     .impulse_every = 5},
    {"ilp_200k",
     "two layers of nve_100k, with ILP between them",
     {168, 150},
     1,
     .sheet = STACK,
     .force = ILP},
    {"ilp_200k_every5",
     "the same, with an impulse on every fifth step",
     {168, 150},
     1,
     .sheet = STACK,
     .force = ILP,
     .impulse_every = 5},
    {"ilp_10m",
     "10,000,800 atoms in two layers, with ILP",
     {900, 1389},
     1,
     .sheet = STACK,
     .force = ILP},
    {"nep22_10k", "10,080 atoms with the NEP model of 2022", {70, 36}, 0.5, .force = NEP22},
    {"nep22_100k", "100,800 atoms with that model", {168, 150}, 0.5, .force = NEP22},
    {"nep24_10k", "10,080 atoms with the NEP model of 2024", {70, 36}, 0.5, .force = NEP24},
    {"nep24_100k", "100,800 atoms with that model", {168, 150}, 0.5, .force = NEP24},
    {"nep24_1m", "995,328 atoms with that model", {576, 432}, 0.5, .force = NEP24},
    {"nep24_10m", "10,000,800 atoms with that model", {1800, 1389}, 0.5, .force = NEP24},
    {"frames_1m",
     "nve_1m writing positions every 10,000 steps",
     {576, 432},
     1,
     .trajectory_every = 10000,
     .least_steps = 40000},
    {"drift_10k",
     "nve_10k for 1 ns, to measure the energy drift",
     {70, 36},
     1,
     .least_steps = 1000000},
    {0},
};

bench_potential bench_potential_of(const bench_case *c) {
    bench_potential potential = POTENTIALS[c->force];
    potential.source = c->sheet == MULTI_ELEMENT ? "kinaci-2012" : potential.source;
    potential.source = c->sheet == SILICON ? SILICON_FILE : potential.source;
    return potential;
}

/* The first two atoms of a cell are bonded to each other. */
static md_status substitute_pairs(md_system *system, md_error *error) {
    for (int i = 0; i < system->count; i += 20) {
        MD_TRY(md_system_set_element(system, i, MD_BORON, error));
        MD_TRY(md_system_set_element(system, i + 1, MD_NITROGEN, error));
    }
    return MD_OK;
}

/* Adds an atom 5 angstrom above the sheet, leaving with 7 eV. */
static md_status add_free_atom(md_system *system, md_error *error) {
    static const double POSITION[3] = {1, 1, 5}, VELOCITY[3] = {0.03, 0.02, 0.1};
    md_system sheet = *system;
    md_status status = md_system_create(system, sheet.count + 1, error);
    system->cell = sheet.cell;
    for (int i = 0; i < system->count && status == MD_OK; i++) {
        status = md_system_set_element(system, i, MD_CARBON, error);
        for (int c = 0; c < 3; c++) {
            system->position[c][i] = i < sheet.count ? sheet.position[c][i] : POSITION[c];
            system->velocity[c][i] = i < sheet.count ? sheet.velocity[c][i] : VELOCITY[c];
        }
    }
    md_system_destroy(&sheet);
    return status;
}

/* Adds a second layer, in AB stacking. */
static md_status stack(md_system *system, double bond, md_error *error) {
    const double offset[3] = {0, bond, LAYER_SPACING};
    memcpy(system->cell.vector[2], offset, sizeof offset);
    MD_TRY(md_edit_repeat(system, (const int64_t[]){1, 1, 2}, error));
    system->cell.vector[2][1] = 0;
    return MD_OK;
}

static md_status build_silicon(md_system *system, int64_t cells, md_error *error) {
    MD_TRY(md_system_create(system, 8, error));
    system->cell = (md_cell){.periodic = {true, true, true}};
    for (int i = 0; i < 8; i++) {
        MD_TRY(md_system_set_element(system, i, MD_SILICON, error));
        for (int c = 0; c < 3; c++) {
            bool on_face = i % 4 != 3 && i % 4 != c;
            system->position[c][i] = SILICON_LATTICE * (0.5 * on_face + 0.25 * (i >= 4));
            system->cell.vector[c][c] = SILICON_LATTICE;
        }
    }
    return md_edit_repeat(system, (const int64_t[]){cells, cells, cells}, error);
}

static void describe_stack(char *keys, size_t size) {
    snprintf(keys, size, "layers = 2; spacing = %g;", LAYER_SPACING);
}

/* For the structures that only md-run's builders make. */
static md_status build_by_config(const bench_case *c, md_system *system, md_error *error) {
    char keys[128] = "shape = \"zigzag-ribbon\"; passivate = \"H\";";
    if (c->sheet == STACK)
        describe_stack(keys, sizeof keys);
    bench_potential potential = bench_potential_of(c);
    char config[512];
    snprintf(config, sizeof config,
             "structure = { lattice = \"graphene\"; cells = [%" PRId64 ", %" PRId64
             "]; bond = %g; %s };"
             "potential = { %s = \"%s\"; }; stages = ( { steps = 0; } );"
             "engine = { backend = \"reference\"; };",
             c->cells[0], c->cells[1], potential.bond, keys, potential.key, potential.source);
    md_setup setup;
    md_status status =
        md_setup_create(&setup, &(md_options){.config_text = config, .no_output = true}, error);
    *system = setup.system;
    setup.system = (md_system){0};
    md_setup_destroy(&setup);
    return status;
}

md_status bench_build(const bench_case *c, md_system *system, md_error *error) {
    double bond = bench_potential_of(c).bond;
    MD_TRY(c->sheet == SILICON ? build_silicon(system, c->cells[0], error)
           : c->sheet == RIBBON || c->sheet == STACK
               ? build_by_config(c, system, error)
               : md_sheet_build(system, &(md_honeycomb){{MD_CARBON, MD_CARBON}, bond}, c->cells,
                                error));
    if (c->sheet == VACANCIES || c->sheet == RIBBON)
        MD_TRY(md_defects_vacate(system, 0.01, 1, error));
    if (c->sheet == MULTI_ELEMENT)
        MD_TRY(substitute_pairs(system, error));
    if (c->sheet == BILAYER)
        MD_TRY(stack(system, bond, error));
    md_velocities_draw(system, bench_first_temperature(c), 1);
    return c->sheet == FREE_ATOM ? add_free_atom(system, error) : MD_OK;
}

static md_status write_model(const bench_case *c, md_error *error) {
    md_system system;
    md_status status = bench_build(c, &system, error);
    if (status == MD_OK)
        status = md_xyz_write_system("model.xyz", &system, NULL, 0, NAN, error);
    md_system_destroy(&system);
    return status;
}

md_status bench_write_text(const char *path, const char *text, md_error *error) {
    FILE *file = NULL;
    MD_TRY(md_open_for_writing(path, &file, error));
    fputs(text, file);
    return md_close_written(file, path, error);
}

md_status bench_write_potential(const bench_case *c, md_error *error) {
    return c->sheet == SILICON ? bench_write_text(SILICON_FILE, SILICON_PARAMETERS, error) : MD_OK;
}

static md_status copy_nep_model(const char *models, const char *name, md_error *error) {
    if (!models)
        return MD_REFUSE(error, "needs --models DIR, for a folder that has GPUMD's %s", name);
    char *path = NULL, *text = NULL;
    md_status status = md_string_set(&path, error, "%s/%s", models, name);
    if (status == MD_OK)
        status = md_lines_read_all(path, &text, error);
    if (status == MD_OK)
        status = bench_write_text(name, text, error);
    free(path);
    free(text);
    return status;
}

md_status bench_write_config(const bench_case *c, const char *models, md_error *error) {
    if (!bench_is_built(c))
        MD_TRY(write_model(c, error));
    bench_potential potential = bench_potential_of(c);
    if (bench_has_nep(c))
        MD_TRY(copy_nep_model(models, potential.source, error));
    MD_TRY(bench_write_potential(c, error));
    FILE *file = NULL;
    MD_TRY(md_open_for_writing("run.cfg", &file, error));
    char layers[64] = "", interlayer[64] = "";
    if (c->sheet == STACK)
        describe_stack(layers, sizeof layers);
    if (c->force == ILP)
        snprintf(interlayer, sizeof interlayer,
                 "interlayer = { ilp = \"" BENCH_ILP "\"; every = %d; };",
                 c->impulse_every > 0 ? c->impulse_every : 1);
    if (bench_is_built(c))
        fprintf(file,
                "structure = { lattice = \"graphene\"; cells = [%" PRId64 ", %" PRId64
                "]; bond = %g; %s };\nvelocities = { temperature = %g; };\n",
                c->cells[0], c->cells[1], potential.bond, layers, bench_first_temperature(c));
    else
        fputs("structure = { file = \"model.xyz\"; };\n", file);
    fprintf(file,
            "potential = { %s = \"%s\"; %s };\ntimestep = %g;\nstages = ( { %s } );\n"
            "output = { thermo_every = %d; trajectory_every = %" PRId64
            "; fields = [\"position\"]; };\n",
            potential.key, potential.source, c->added_forces ? c->added_forces : interlayer,
            c->timestep, STAGES[c->stage], BENCH_THERMO_EVERY, c->trajectory_every);
    if (c->stage == SPRING || c->stage == FORCE)
        fputs("groups = ( { name = \"strip\"; x = [0, 50]; } );\n", file);
    return md_close_written(file, "run.cfg", error);
}
