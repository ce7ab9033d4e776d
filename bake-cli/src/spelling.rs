//! Finds what a mistyped name was meant to be.

/// A name that is less alike than this, from 0 to 1, would be a misleading suggestion.
const LEAST_LIKENESS: f64 = 0.6;

/// The known name that is most like `written`, in any case, if any is much like it.
pub fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = written.to_lowercase().replace('*', "");
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(&written, &name.to_lowercase()), name));
    scored.filter(|&(likeness, _)| likeness >= LEAST_LIKENESS).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// The remedy for a name that is not among the known ones.
pub fn suggest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match nearest(written, known) {
        Some(name) => format!("did you mean `{name}`?"),
        None => "correct it or remove it".into(),
    }
}
