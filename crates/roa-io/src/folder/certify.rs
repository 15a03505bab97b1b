//! Certifying a problem's equations into a folder.

use super::deadline::timed;
use super::origin::{Origin, Source, Task};
use super::{Finished, Folder};
use crate::{Error, Problem};
use roa_core::{CertifySettings, Model, Observer};
use std::time::Duration;

impl Folder {
    /// Finds and proves a region for the problem's equations.
    ///
    /// At the time limit, or when the observer cancels, the best region so far is the result.
    pub fn certify(
        &self,
        problem: &Problem,
        settings: &CertifySettings,
        time_limit: Option<Duration>,
        observer: &dyn Observer,
    ) -> Result<Finished, Error> {
        let equations = problem.equations().map_err(|mut error| {
            error.cause +=
                ". Certifying needs the equations; without them, learn from experiments or logs";
            error
        })?;
        let origin = Origin::new(problem, Source::Equations, 0, Task::Certify);
        let mut session = self.begin(problem, origin, observer)?;
        let timed = timed(observer, time_limit);
        let outcome = roa_core::certify(problem.space(), equations, settings, &timed);
        let outcome = outcome.map_err(|error| problem.fault(error))?;
        let better = |earlier: Model| earlier.extent().volume > outcome.model.extent().volume;
        if observer.cancelled() && self.model().is_ok_and(better) {
            return Err(Error::Interrupted);
        }
        let late = (outcome.findings.interrupted && !observer.cancelled())
            .then(|| "The time limit was reached; more time may give a larger region.".to_owned());
        session.save(outcome, late.into_iter().collect())
    }
}
