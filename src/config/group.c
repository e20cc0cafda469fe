#include "config/config.h"

#include <stdarg.h>
#include <stdio.h>

md_scope md_scope_enter(const md_scope *scope, const char *format, ...) {
    char key[sizeof scope->path / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(key, sizeof key, format, arguments);
    va_end(arguments);
    md_scope inner = {scope->config, ""};
    snprintf(inner.path, sizeof inner.path, "%.*s%s%s", (int)sizeof key - 2, scope->path,
             *scope->path && *key ? "." : "", key);
    return inner;
}

bool md_scope_has(const md_scope *scope, const char *key) {
    md_scope inner = md_scope_enter(scope, "%s", key);
    return md_config_has(scope->config, inner.path);
}

md_status md_scope_refuse(const md_scope *scope, const char *key, md_error *error,
                          const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    md_scope inner = md_scope_enter(scope, "%s", key);
    return md_config_blame(scope->config, inner.path, MD_BAD_INPUT, error);
}

md_status md_scope_need(const md_scope *scope, const char *key, const char *who, md_error *error) {
    return md_scope_has(scope, key) ? MD_OK
                                    : md_scope_refuse(scope, "", error, "%s needs '%s'", who, key);
}
