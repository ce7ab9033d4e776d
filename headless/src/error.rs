//! Why nothing could be drawn.

use std::fmt::Display;

#[derive(Debug, thiserror::Error)]
#[error("{subject}: {problem}; {remedy}")]
pub struct Error {
    pub subject: &'static str,
    pub problem: String,
    pub remedy: &'static str,
}

impl Error {
    pub(crate) fn new(subject: &'static str, problem: impl Display, remedy: &'static str) -> Self {
        Self { subject, problem: problem.to_string(), remedy }
    }
}
