/* The choice of a device, on machines that this test makes up. The linker sends the engine's calls
 * of the driver and the runtime to the __wrap_ functions. No simulation gets further on a device
 * than creating its stream. */
#include "backend/cuda/device.h"
#include "support/check.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_CARDS = 4, HOSTS_CONTEXT = MOST_CARDS };

typedef struct {
    int capability;               /* as 90 for sm_90 */
    int mode;                     /* a cudaComputeMode */
    cudaError_t opening, loading; /* what cudaSetDevice and the probe return */
    atomic_int opened, streams;
} card;

typedef struct {
    cudaError_t counting;
    int driver, count;
    card cards[MOST_CARDS];
} machine;

static machine *here;
static char contexts[MOST_CARDS + 1];
static _Thread_local char *current; /* in `contexts`, or NULL */

static CUresult get_context(CUcontext *context) {
    *context = (CUcontext)current;
    return CUDA_SUCCESS;
}

static CUresult set_context(CUcontext context) {
    current = (char *)context;
    return CUDA_SUCCESS;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void *__real_dlopen(const char *name, int flags);
void *__real_dlsym(void *library, const char *name);

void *__wrap_dlopen(const char *name, int flags) {
    return __real_dlopen(flags & RTLD_NOLOAD ? NULL : name, flags);
}

void *__wrap_dlsym(void *library, const char *name) {
    if (strcmp(name, "cuCtxGetCurrent") == 0)
        return __extension__(void *) get_context;
    if (strcmp(name, "cuCtxSetCurrent") == 0)
        return __extension__(void *) set_context;
    return __real_dlsym(library, name);
}

cudaError_t __wrap_cudaGetDeviceCount(int *count) {
    *count = here->count;
    return here->counting;
}

cudaError_t __wrap_cudaDriverGetVersion(int *version) {
    *version = here->driver;
    return cudaSuccess;
}

cudaError_t __wrap_cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr which, int device) {
    const card *one = &here->cards[device];
    *value = which == cudaDevAttrComputeCapabilityMajor   ? one->capability / 10
             : which == cudaDevAttrComputeCapabilityMinor ? one->capability % 10
                                                          : one->mode;
    return cudaSuccess;
}

cudaError_t __wrap_cudaSetDevice(int device) {
    here->cards[device].opened++;
    if (here->cards[device].opening == cudaSuccess)
        current = &contexts[device];
    return here->cards[device].opening;
}

cudaError_t __wrap_cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    (void)device;
    *properties = (struct cudaDeviceProp){.name = "Some GPU", .multiProcessorCount = 1};
    return cudaSuccess;
}

/* CUDA 12's header gives the function this name. */
cudaError_t __wrap_cudaGetDeviceProperties_v2(struct cudaDeviceProp *properties, int device) {
    return __wrap_cudaGetDeviceProperties(properties, device);
}

cudaError_t __wrap_cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    (void)stream, (void)flags;
    here->cards[current - contexts].streams++;
    return cudaErrorNotSupported;
}

cudaError_t __wrap_md_gpu_probe(void) {
    return here->cards[current - contexts].loading;
}

const int *__wrap_md_gpu_architectures(void) {
    static const int BUILT[] = {860, 900, 0};
    return BUILT;
}
/* NOLINTEND(bugprone-reserved-identifier) */

typedef struct {
    md_status status;
    md_error said; /* the failure, or else the report's hardware */
    int warnings;
} outcome;

static void count_warning(const char *message, void *context) {
    ASSERT_CONTAINS(message, "not on a GPU");
    ((outcome *)context)->warnings++;
}

#define CONFIG "structure = { lattice = \"graphene\"; cells = [3, 2]; }; stages = ({ steps = 1; });"

/* Whether it fails or not, the caller's context must be as it was: its own, or none. */
static outcome start(machine *on, const char *backend, int device) {
    here = on;
    outcome result = {0};
    for (int has_context = 0; has_context < 2; has_context++) {
        char *callers = current = has_context ? &contexts[HOSTS_CONTEXT] : NULL;
        result = (outcome){0};
        md_options options = {.config_text = CONFIG,
                              .overrides = &backend,
                              .override_count = 1,
                              .no_output = true,
                              .device = device,
                              .warn = count_warning,
                              .context = &result};
        md_simulation *simulation = NULL;
        result.status = md_simulation_create(&options, &simulation, &result.said);
        if (simulation) {
            md_report report = md_simulation_report(simulation);
            assert_string_equal(report.backend, "cpu");
            snprintf(result.said.message, sizeof result.said.message, "%s", report.hardware);
        }
        md_simulation_destroy(simulation);
        assert_ptr_equal(current, callers);
    }
    return result;
}

static const char AUTO[] = "engine.backend=auto", CUDA[] = "engine.backend=cuda";

static void each_cause_is_named(void **state) {
    (void)state;
    struct {
        machine on;
        const char *cause;
        int64_t warnings;
    } cases[] = {
        {{.counting = cudaErrorInsufficientDriver}, "there is no NVIDIA driver", 0},
        {{.counting = cudaErrorStubLibrary, .driver = 13000}, "there is no NVIDIA driver", 0},
        {{.counting = cudaErrorNoDevice, .driver = 13000}, "shows no device", 0},
        {{.counting = cudaErrorInsufficientDriver, .driver = 11040},
         "too old: it supports CUDA 11.4",
         1},
        {{.counting = cudaErrorSystemDriverMismatch, .driver = 13000}, "driver cannot start", 1},
        {{.count = 1, .cards = {{.capability = 80}}},
         "no code for the card, which is sm_80. It was compiled for sm_86 sm_90",
         1},
        {{.count = 1, .cards = {{.capability = 120, .loading = cudaErrorNoKernelImageForDevice}}},
         "no code for the card, which is sm_120",
         1},
        {{.count = 1, .cards = {{.capability = 120, .loading = cudaErrorUnsupportedPtxVersion}}},
         "too old to compile",
         1},
        {{.count = 1, .cards = {{.capability = 90, .opening = cudaErrorDevicesUnavailable}}},
         "busy",
         1},
        {{.count = 1, .cards = {{.capability = 90, .mode = cudaComputeModeProhibited}}},
         "prohibits",
         1},
        {{.count = 2, .cards = {{.capability = 75}, {.capability = 70}}},
         "none of the 2 devices can be used: device 0, Some GPU",
         1},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        outcome fallen = start(&cases[k].on, AUTO, MD_ANY_DEVICE);
        assert_int_equal(fallen.status, MD_OK);
        ASSERT_CONTAINS(fallen.said.message, cases[k].cause);
        assert_int_equal(fallen.warnings, cases[k].warnings);
        outcome refused = start(&cases[k].on, CUDA, MD_ANY_DEVICE);
        assert_int_equal(refused.status, MD_BAD_INPUT);
        ASSERT_CONTAINS(refused.said.message, cases[k].cause);
    }
}

static void the_first_usable_card_is_taken_unless_one_is_named(void **state) {
    (void)state;
    machine mixed = {.count = 4,
                     .cards = {{.capability = 75},
                               {.capability = 90, .opening = cudaErrorDevicesUnavailable},
                               {.capability = 120}, /* which compiles the PTX */
                               {.capability = 89}}};
    ASSERT_CONTAINS(start(&mixed, AUTO, MD_ANY_DEVICE).said.message, "cudaStreamCreate");
    assert_true(mixed.cards[2].streams > 0);
    assert_int_equal(mixed.cards[0].opened + mixed.cards[3].opened, 0);

    ASSERT_CONTAINS(start(&mixed, AUTO, 3).said.message, "cudaStreamCreate");
    assert_true(mixed.cards[3].streams > 0);
    ASSERT_CONTAINS(start(&mixed, AUTO, 0).said.message, "not on a GPU: device 0");
    outcome missing = start(&mixed, AUTO, 4);
    assert_int_equal(missing.status, MD_BAD_INPUT);
    ASSERT_CONTAINS(missing.said.message, "there is no CUDA device 4");
}

static void ignore_news(const md_job_news *news, void *context) {
    (void)news, (void)context;
}

static void a_process_opens_only_its_share_of_the_usable_cards(void **state) {
    (void)state;
    char folder[] = "/tmp/md-devices-XXXXXX", output[64];
    assert_non_null(mkdtemp(folder));
    snprintf(output, sizeof output, "%s/run.h5md", folder);
    md_options options = {.config_text = CONFIG "replicas = 4;", .output_path = output};
    for (int rank = 0; rank < 2; rank++) {
        machine mixed = {
            .count = 4,
            .cards = {
                {.capability = 75}, {.capability = 90}, {.capability = 61}, {.capability = 86}}};
        here = &mixed;
        md_campaign *campaign = NULL;
        int statuses[4] = {0};
        ASSERT_OK(md_campaign_create(&options, &campaign, &error));
        ASSERT_OK(md_campaign_run(campaign, &(md_placement){rank, 2, rank, 2, true}, ignore_news,
                                  statuses, &error));
        md_campaign_destroy(campaign);
        for (int k = 0; k < mixed.count; k++) {
            assert_int_equal(mixed.cards[k].streams, k == 1 + 2 * rank ? 2 : 0);
            assert_int_equal(mixed.cards[k].opened > 0, k == 1 + 2 * rank);
        }
    }
    assert_int_equal(rmdir(folder), 0);
}

int main(void) {
    const struct CMUnitTest devices[] = {
        cmocka_unit_test(each_cause_is_named),
        cmocka_unit_test(the_first_usable_card_is_taken_unless_one_is_named),
        cmocka_unit_test(a_process_opens_only_its_share_of_the_usable_cards),
    };
    return cmocka_run_group_tests(devices, NULL, NULL);
}
