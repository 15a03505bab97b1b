use crate::{answer, frozen, printed, thawed};
use roa_core::{Evidence, LearnSettings, Method, PaperVariant};
use roa_io::{Batch, Campaign, Executor, Folder, Identity, Problem, Trials};
use roa_sim::{Experiment, Oracle};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The system of every folder that has runs.
fn cubic() -> Problem {
    Folder::new(frozen("learned")).problem().unwrap()
}

/// Stands for the program that made the folder `simulator`.
#[derive(Default)]
struct Rig(AtomicUsize);

impl Executor for Rig {
    fn identity(&self) -> Identity {
        Identity { name: "python3 rig.py sim".to_owned(), ..Identity::default() }
    }

    fn run(&self, batch: &Batch<'_>) {
        let simulator = cubic().simulator().unwrap();
        batch.each(1, |experiment| {
            self.0.fetch_add(1, Ordering::Relaxed);
            Some(Ok(simulator.run(experiment).unwrap().into()))
        });
    }
}

/// The requests that the release stored last.
fn last_requests(name: &str, count: usize) -> Vec<Experiment> {
    let job = std::fs::read(frozen(name).join("job.json")).unwrap();
    let job: serde_json::Value = serde_json::from_slice(&job).unwrap();
    let runs = job["runs"].as_array().unwrap();
    let request = |run: &serde_json::Value| serde_json::from_value(run["request"].clone()).unwrap();
    runs[runs.len() - count..].iter().map(request).collect()
}

#[test]
fn learning_goes_on_without_repeating_a_run() {
    let rig = Rig::default();
    let jobs = [
        ("learned", Method::Cautious, None),
        ("paper", Method::PAPER, None),
        ("simulator", Method::Cautious, Some(&rig as &dyn Executor)),
    ];
    for (name, method, executor) in jobs {
        let (folder, place) = thawed(name);
        let (problem, before) = (folder.problem().unwrap(), folder.observations().unwrap());
        let mut settings = LearnSettings { method, ..problem.learn_settings() };
        settings.protocol.as_mut().unwrap().budget = before.len() + 2;
        let finished = folder.learn(&problem, &settings, executor, &()).unwrap();
        assert!(finished.messages[0].starts_with("Resumed"), "{name}: {:?}", finished.messages);
        assert_ne!(finished.outcome.model.evidence(), Evidence::None, "{name}");
        assert_eq!(folder.observations().unwrap()[..before.len()], before, "{name}");
        assert!(!place.path().join("earlier").exists(), "{name}");
    }
    assert_eq!(rig.0.into_inner(), 2);
}

#[test]
fn logs_are_fitted_again_from_the_folder_alone() {
    let (folder, _place) = thawed("logs");
    let problem = folder.problem().unwrap();
    let model = folder.learn(&problem, &problem.learn_settings(), None, &()).unwrap().outcome.model;
    assert_eq!(model.contains(&[0.8, 1.01]), [true, false]);
}

#[test]
fn a_rig_keeps_its_suggestions_and_its_voided_run() {
    let (folder, place) = thawed("by-hand");
    // The second time is from what the first stored.
    for _ in 0..2 {
        let suggestions = folder.suggest(None, &()).unwrap();
        assert_eq!(printed(|out| suggestions.write(out)), answer("by-hand.suggest.csv"));
    }
    let request = &last_requests("by-hand", 1)[0];
    let run = cubic().simulator().unwrap().run(request).unwrap();
    let log = place.path().join("new.csv");
    std::fs::write(&log, printed(|out| roa_io::write_trajectory(out, &["x"], &run))).unwrap();
    assert_eq!(folder.add(None, &[log], &()).unwrap().summary["experiments"], 5);
    assert_eq!(folder.void(&["2"], true, &()).unwrap().summary["experiments"], 6);
}

#[test]
fn a_campaign_keeps_its_requests_only_under_its_own_settings() {
    let ball = Method::Paper(PaperVariant::Ball(0.75));
    for (name, method, risk, open) in [("ball", ball, 0.01, 10), ("bold", Method::Cautious, 0.2, 2)]
    {
        let asked = |risk| {
            let (folder, place) = thawed(name);
            // Were they withdrawn and chosen again, a seed that no job draws would be gone.
            let (path, seed) = (place.path().join("job.json"), last_requests(name, 1)[0].seed);
            let job = std::fs::read_to_string(&path).unwrap();
            std::fs::write(path, job.replace(&seed.to_string(), "7")).unwrap();
            let problem = folder.problem().unwrap();
            let settings = LearnSettings { method, seed: 3, risk, ..problem.learn_settings() };
            let asked = Campaign::new(folder, problem, settings, &()).unwrap().ask(&()).unwrap();
            asked.into_iter().map(|(_, proposal)| proposal.experiment).collect::<Vec<_>>()
        };
        let mut stored = last_requests(name, open);
        stored[open - 1].seed = 7;
        assert_eq!(asked(risk), stored, "{name}");
        assert_ne!(asked(0.001), stored, "{name}");
    }
}

#[test]
fn a_validation_is_found_again() {
    let (folder, place) = thawed("learned");
    let validated = folder.validate(Trials { inside: 4, outside: 2, seed: 0 }, None, &()).unwrap();
    assert_eq!(validated.path, place.path().join("validation/041f90d3/validation.json"));
    assert!(validated.validation.passed());
}

#[test]
fn a_ball_goes_on_as_a_ball() {
    let (folder, _place) = thawed("ball");
    let suggested = || folder.suggest(None, &()).unwrap().proposals;
    let experiments: Vec<_> = suggested().into_iter().map(|open| open.experiment).collect();
    assert_eq!(experiments, last_requests("ball", 10));
    assert_eq!(folder.void(&["1"], false, &()).unwrap().summary["method"], "paper, Ball(0.75)");
    let reach = suggested().iter().map(|open| open.experiment.start[0].abs()).fold(0.0, f64::max);
    assert!((0.3..=0.75).contains(&reach), "{reach}");
}
