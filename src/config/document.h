/* A YAML file as a tree of nodes, with aliases and `<<` merges applied. */
#pragma once

#include "config/node.h"

typedef struct CvDocument CvDocument;

/* Returns an owned document, or reports why there is none: the file cannot be read, is not YAML,
 * is empty, or is past a limit (see docs/limits.md).
 * A repeated key is reported too, but leaves a usable document. */
CvDocument *cv_document_load(const char *path, CvDiagnostics *diagnostics);

/* Like cv_document_load, but parses `text`, which messages call `source`. */
CvDocument *cv_document_parse(const char *source, const char *text, CvDiagnostics *diagnostics);

/* For config/edit.h. Returns an empty node that the document owns. */
CvNode *cv_document_add(CvDocument *document, CvNodeKind kind, CvPosition position);
void cv_document_set_root(CvDocument *document, const CvNode *root);

/* The root is borrowed. An alias shares its anchor's node, so a node may have many parents. */
const CvNode *cv_document_root(const CvDocument *document);

/* Accepts NULL. */
void cv_document_free(CvDocument *document);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvDocument, cv_document_free)
