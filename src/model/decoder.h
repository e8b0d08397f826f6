/* Turns the bytes of a response into a reply, or into its failure. Does no I/O. All decoders share
 * one parser, so only one thread may use them. */
#pragma once

#include "model/codec.h"

typedef struct CvDecoder CvDecoder;

/* Returns an owned decoder. `reply` is borrowed until it is freed. */
CvDecoder *cv_decoder_new(const CvCodec *codec, CvReply *reply);

/* Call before the first bytes if the HTTP status is 300 or more. The body then only explains that
 * status, even if it is framed as a stream. */
void cv_decoder_expect_error(CvDecoder *decoder);

/* `bytes` may be split anywhere. They are ignored once the reply has failed or is closed. */
void cv_decoder_feed(CvDecoder *decoder, const char *bytes, size_t length);

/* Returns how many events have carried part of the reply. Keep-alives do not count. */
size_t cv_decoder_progress(const CvDecoder *decoder);

/* An estimate of the tokens of text, reasoning and calls so far. */
int64_t cv_decoder_guess_tokens(const CvDecoder *decoder);

/* Call once the body has ended. Afterwards the reply has a stop reason or a failure. `status` is
 * the HTTP status, or 0 if none came. `broken` says why the transfer ended early, or is NULL. */
void cv_decoder_end(CvDecoder *decoder, int status, const char *broken);

void cv_decoder_free(CvDecoder *decoder);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvDecoder, cv_decoder_free)
