use proptest::prelude::*;
use roa_core::{LearnSettings, Protocol};
use roa_io::{
    Batch, Campaign, Error, Executor, Failure, Folder, Identity, Problem, Samples, catalogue,
};
use roa_sim::{Experiment, Oracle, Trajectory};

/// Answers each batch from its end, as a cluster might.
struct Backwards<F>(F);

impl<F: Fn(&Experiment) -> Result<Samples, Failure> + Sync> Executor for Backwards<F> {
    fn identity(&self) -> Identity {
        Identity { name: "backwards".into(), ..Identity::default() }
    }

    fn run(&self, batch: &Batch<'_>) {
        for (index, experiment) in batch.experiments().iter().enumerate().rev() {
            if !batch.stopped() {
                batch.finish(index, self.0(experiment));
            }
        }
    }
}

fn short(problem: &Problem, budget: usize, seed: u64) -> LearnSettings {
    let protocol = Some(Protocol { budget, dt: 0.1, horizon: 8.0 });
    LearnSettings { protocol, seed, ..problem.learn_settings() }
}

#[test]
fn an_executor_s_error_arrives_intact_and_the_resumed_job_matches_one_in_memory() {
    let problem = catalogue::problem("cubic").unwrap();
    let (settings, oracle) = (short(&problem, 9, 4), problem.simulator().unwrap());
    let place = tempfile::tempdir().unwrap();
    let folder = Folder::new(place.path());
    let calls = std::sync::atomic::AtomicUsize::new(0);
    let executor = Backwards(|experiment: &Experiment| {
        match calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed) {
            1 => Err(Failure::Fatal(Box::new(std::fmt::Error))),
            _ => Ok(oracle.run(experiment).unwrap().into()),
        }
    });
    let error = folder.learn(&problem, &settings, Some(&executor), &()).unwrap_err();
    assert!(matches!(error, Error::Fatal { error, .. } if error.is::<std::fmt::Error>()));
    assert_eq!(folder.observations().unwrap().len(), 1);
    folder.learn(&problem, &settings, Some(&executor), &()).unwrap();
    let mut learner = roa_core::Learner::new(problem.space(), settings).unwrap();
    let direct = learner.run(&oracle, &()).unwrap();
    assert_eq!(serde_json::json!(folder.model().unwrap()), serde_json::json!(direct.model));
    assert_eq!(calls.into_inner(), direct.findings.runs.len() + 1);
}

#[test]
fn one_ignored_state_is_caught_and_named() {
    let problem = catalogue::problem("van-der-pol-1").unwrap();
    let oracle = problem.simulator().unwrap();
    let from_rest = Backwards(|experiment: &Experiment| {
        let start = vec![experiment.start[0], 0.0];
        Ok(oracle.run(&Experiment { start, ..experiment.clone() }).unwrap().into())
    });
    let place = tempfile::tempdir().unwrap();
    let folder = Folder::new(place.path());
    let error = folder.learn(&problem, &short(&problem, 24, 0), Some(&from_rest), &()).unwrap_err();
    assert!(error.to_string().contains("ignores the requested start: asked for y"), "{error}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 20, ..ProptestConfig::default() })]

    #[test]
    fn stored_runs_come_back_bit_for_bit_under_any_name(
        name in "[=+@t,\";é ]{0,3}[tV]",
        values in prop::collection::vec(prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL | prop::num::f64::ZERO, 1..40),
    ) {
        let state = serde_json::json!({"name": name, "range": [-1, 1]});
        let problem = Problem::from_value(&serde_json::json!({"state": [state]})).unwrap();
        let place = tempfile::tempdir().unwrap();
        let (folder, settings) = (Folder::new(place.path()), short(&problem, 4, 0));
        let mut campaign = Campaign::new(folder.clone(), problem, settings, &()).unwrap();
        let (number, proposal) = campaign.ask(&()).unwrap().remove(0);
        let times = (0..values.len()).map(|sample| 0.1 * sample as f64).collect();
        let run = Trajectory::new(times, values).unwrap();
        campaign.tell((number, proposal.experiment.seed), Some(run.clone().into()), &()).unwrap();
        prop_assert_eq!(folder.observations().unwrap().remove(0).trajectory, Some(run));
        let mut stored = csv::Reader::from_path(place.path().join("experiments/0001.csv")).unwrap();
        let header = stored.headers().unwrap()[1].trim_start();
        prop_assert!(!header.starts_with(['=', '+', '@']));
    }
}

#[test]
fn samples_too_far_apart_for_the_equations_ringing_are_refused() {
    let state =
        |name, rate| format!("[[state]]\nname = '{name}'\nrange = [-1, 1]\nrate = '{rate}'\n");
    let text = state("x", "40*y") + &state("y", "-40*x - y");
    let (problem, place) =
        (Problem::parse(&text, "ring.toml").unwrap(), tempfile::tempdir().unwrap());
    let error = Folder::new(place.path()).learn(&problem, &short(&problem, 9, 0), None, &());
    let message = error.unwrap_err().to_string();
    assert!(message.contains("period of 1.57e-1") && message.contains("about 8e-3"), "{message}");
}

#[test]
fn no_result_is_made_without_a_stored_run_that_cannot_be_read() {
    let problem = catalogue::problem("cubic").unwrap();
    let place = tempfile::tempdir().unwrap();
    let (folder, settings) = (Folder::new(place.path()), short(&problem, 4, 0));
    folder.learn(&problem, &settings, None, &()).unwrap();
    std::fs::remove_file(place.path().join("model.json")).unwrap();
    std::fs::write(place.path().join("experiments/0002.csv"), "t,x\n0,oops\n").unwrap();
    let error = folder.learn(&problem, &settings, None, &()).unwrap_err();
    assert!(error.to_string().contains("0002.csv") && folder.model().is_err(), "{error}");
}
