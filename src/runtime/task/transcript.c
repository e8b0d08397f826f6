#include "runtime/task/transcript.h"

#include "base/text.h"

bool cv_transcript_append(CvTranscript *transcript, const char *text, size_t length)
{
    if (!transcript->text)
        transcript->text = g_string_new(NULL);
    if (transcript->open_length == 0) {
        g_string_truncate(transcript->text, transcript->settled);
        g_string_append(transcript->text, transcript->settled > 0 ? "\n\n" : "");
    }

    size_t room = CV_TRANSCRIPT_MAX_BYTES - MIN(transcript->text->len, CV_TRANSCRIPT_MAX_BYTES);
    size_t taken = cv_text_fit(text, length, room);

    g_string_append_len(transcript->text, text, (gssize)taken);
    transcript->open_length += taken;
    return taken == length;
}

void cv_transcript_settle(CvTranscript *transcript)
{
    GString *text = transcript->text;

    if (text && !cv_text_is_blank(text->str + text->len - transcript->open_length))
        transcript->settled = text->len;
    else if (text)
        g_string_truncate(text, transcript->settled);
    transcript->open_length = 0;
}

void cv_transcript_abandon(CvTranscript *transcript)
{
    transcript->open_length = 0;
}

const char *cv_transcript_all(const CvTranscript *transcript)
{
    return transcript->text ? transcript->text->str : "";
}

void cv_transcript_clear(CvTranscript *transcript)
{
    if (transcript->text)
        g_string_free(transcript->text, TRUE);
    *transcript = (CvTranscript){0};
}
