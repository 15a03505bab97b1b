use crate::{System, json, on_one_thread};
use roa_core::{
    Evidence, LearnSettings, Learner, Observation, Outcome, Protocol, Stop, Verdict, Verification,
};
use roa_core::{Observer, Progress};
use roa_sim::{Oracle, Simulator};
use std::sync::atomic::{AtomicUsize, Ordering};

fn settings(budget: usize) -> LearnSettings {
    LearnSettings {
        protocol: Some(Protocol { budget, dt: 0.05, horizon: 10.0 }),
        seed: 5,
        ..LearnSettings::default()
    }
}

fn learn(system: &System, noise: f64, settings: LearnSettings) -> Outcome {
    let rig = Simulator::new(system.field(), system.space.domain().clone(), &[noise]);
    Learner::new(&system.space, settings).unwrap().run(&rig, &()).unwrap()
}

#[test]
fn van_der_pol_is_learned_from_few_safe_runs() {
    let system = System::van_der_pol();
    let Outcome { model, findings } = learn(&system, 0.03, settings(24));
    assert_eq!((model.evidence(), model.target_level()), (Evidence::ProvedForModel, None));
    assert!(matches!(model.verify(&()), Verification::Proved { .. }));
    let coverage = system.coverage(&model, 100.0);
    assert!(coverage > 0.85, "{coverage}");
    assert!(findings.runs.len() <= 24 && findings.count(Verdict::Escaped) <= 1);
    assert!(
        findings.noise.iter().all(|noise| (noise.unwrap() / 0.03 - 1.0).abs() < 0.1),
        "{:?}",
        findings.noise
    );
    assert!(findings.equations[1].contains("*x^2*y"), "{:?}", findings.equations);
    assert!(!findings.held_out.is_empty());
}

#[test]
fn one_seed_gives_one_model_whether_resumed_or_on_one_thread() {
    let system = System::cubic();
    let whole = json(&learn(&system, 0.02, settings(12)).model);
    assert_eq!(whole, json(&on_one_thread(|| learn(&system, 0.02, settings(12)).model)));

    let rig = Simulator::new(system.field(), system.space.domain().clone(), &[0.02]);
    let mut stored: Vec<Observation> = Vec::new();
    let resumed = loop {
        let mut learner = Learner::new(&system.space, settings(12)).unwrap();
        stored.iter().for_each(|run| learner.tell(run.clone()).unwrap());
        let Ok(proposals) = learner.ask(&()) else { break learner.conclude(&()).model };
        for proposal in proposals {
            let run = rig.run(&proposal.experiment).ok();
            stored.push(Observation::of(format!("run {}", stored.len()), proposal, run));
        }
    };
    assert_eq!(whole, json(&resumed));
}

#[test]
fn it_backs_off_from_a_region_smaller_than_its_first_starts() {
    let system = System::new(&["-x + x^3"], &[[-15.0, 15.0]]);
    let Outcome { model, findings } = learn(&system, 0.01, settings(24));
    assert_eq!(findings.runs[0].verdict, Verdict::Escaped);
    assert_eq!(model.contains(&[-1.001, -0.4, 0.4, 1.001]), [false, true, true, false]);
}

#[test]
fn it_finds_an_equilibrium_away_from_the_guess_and_keeps_out_of_the_other_well() {
    let system = System::new(&["x - x^3"], &[[-1.5, 2.5]]);
    let model = learn(&system, 0.02, settings(24)).model;
    assert!((model.equilibrium()[0] - 1.0).abs() < 0.01);
    assert!(system.coverage(&model, 100.0) > 0.7);
}

#[test]
fn a_prior_invents_no_region() {
    let square = [[-1.0, 1.0]; 2];
    for system in [
        System::new(&["y", "-x"], &square),
        System::new(&["y", "-x + 0.1*y"], &square),
        System::new(&["x"], &square[..1]),
    ] {
        let Outcome { model, findings } = learn(&system, 0.005, settings(12));
        assert_eq!(model.evidence(), Evidence::None, "{:?}", system.equations.rates);
        assert!(findings.cause.is_some());
    }
}

#[test]
fn it_stops_when_more_runs_no_longer_help_and_keeps_to_the_starts_allowed() {
    let system = System::new(&["-x"], &[[-1.0, 1.0]]);
    let Outcome { model, findings } = learn(
        &system,
        0.001,
        LearnSettings { start_ranges: vec![Some([-0.5, 1.0])], ..settings(500) },
    );
    assert_eq!(findings.stop, Some(Stop::Converged));
    assert!(findings.runs.len() < 60);
    assert!(findings.runs.iter().all(|run| run.trajectory.as_ref().unwrap().start()[0] > -0.505));
    assert_eq!(model.contains(&[-0.6, -0.45, 0.9]), [false, true, true]);
}

#[test]
fn an_unstable_guess_is_not_answered_with_another_equilibriums_region() {
    let system =
        System::new(&["x - x^3"], &[[-2.0, 2.0]]).with(0, |state| state.equilibrium = Some(0.0));
    let Outcome { model, findings } = learn(&system, 0.01, settings(10));
    assert!(model.evidence() == Evidence::None && model.equilibrium()[0].abs() < 0.05);
    assert!(crate::reason(&model, &findings).contains("come to rest at"));
}

/// Counts the fits that a learner begins.
#[derive(Default)]
struct Fits(AtomicUsize);

impl Observer for Fits {
    fn progress(&self, progress: Progress<'_>) {
        self.0.fetch_add(usize::from(progress.activity == "fitting the field"), Ordering::Relaxed);
    }
}

#[test]
fn a_checkpoint_saves_the_finished_stages_fits_and_is_ignored_for_other_runs() {
    let system = System::cubic();
    let rig = Simulator::new(system.field(), system.space.domain().clone(), &[0.02]);
    let resume = |runs: &[Observation], checkpoint: &Option<String>| {
        let (mut learner, fits) =
            (Learner::new(&system.space, settings(14)).unwrap(), Fits::default());
        checkpoint.iter().for_each(|text| learner.resume(serde_json::from_str(text).unwrap()));
        runs.iter().for_each(|run| learner.tell(run.clone()).unwrap());
        let asked = learner.ask(&fits);
        (learner, asked, fits.0.into_inner())
    };
    let (mut stored, mut checkpoint) = (Vec::new(), None);
    let mut last = loop {
        let (learner, asked, fits) = resume(&stored, &checkpoint);
        assert!(fits <= 1, "{fits} fits after {} runs", stored.len());
        checkpoint = learner.checkpoint().map(|it| serde_json::to_string(it).unwrap());
        let Ok(proposals) = asked else { break learner };
        for proposal in proposals {
            let run = rig.run(&proposal.experiment).ok();
            stored.push(Observation::of(format!("run {}", stored.len()), proposal, run));
        }
    };
    let whole = learn(&system, 0.02, settings(14));
    for resumed in [last.conclude(&()), resume(&stored, &checkpoint).0.conclude(&())] {
        assert_eq!(json(&resumed.model), json(&whole.model));
        assert_eq!(resumed.findings.stages.len(), whole.findings.stages.len());
    }
    stored[0].marked_failed = true;
    assert!(resume(&stored, &checkpoint).2 > 3);
}
