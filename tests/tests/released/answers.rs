use crate::{answer, frozen, printed, thawed};
use roa_core::{Evidence, Verification};
use roa_io::Folder;
use serde_json::{Value, json};

const FOLDERS: [(&str, Evidence); 18] = [
    ("quadratic", Evidence::Proved),
    ("periodic", Evidence::Proved),
    ("neural", Evidence::Proved),
    ("specification", Evidence::Proved),
    ("linear-policy", Evidence::Proved),
    ("neural-policy", Evidence::Proved),
    ("tilted", Evidence::Proved),
    ("bent", Evidence::Sampled),
    ("sampled", Evidence::Sampled),
    ("none", Evidence::None),
    ("learned", Evidence::ProvedForModel),
    ("simulator", Evidence::ProvedForModel),
    ("logs", Evidence::ProvedForModel),
    ("no-field", Evidence::None),
    ("paper", Evidence::Estimated),
    ("by-hand", Evidence::ProvedForModel),
    ("ball", Evidence::Estimated),
    ("bold", Evidence::ProvedForModel),
];

fn rows(table: &str) -> Vec<Vec<f64>> {
    let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    table.lines().skip(1).map(row).collect()
}

fn assert_alike(name: &str, now: &str, then: &str, tolerance: f64) {
    assert_eq!(now.lines().next(), then.lines().next(), "{name}");
    let (now, then) = (rows(now).concat(), rows(then).concat());
    assert_eq!(now.len(), then.len(), "{name}");
    for (now, then) in now.into_iter().zip(then) {
        let alike = (now - then).abs() <= tolerance * (1.0 + then.abs());
        assert!(alike || now.is_nan() && then.is_nan(), "{name}: {now}, and not {then}");
    }
}

#[test]
fn every_folder_opens_whole() {
    for (name, evidence) in FOLDERS {
        let folder = Folder::new(frozen(name));
        let (model, summary) = (folder.model().unwrap(), folder.summary().unwrap());
        assert_eq!(model.evidence(), evidence, "{name}");
        let stored = std::fs::read(frozen(name).join("model.json")).unwrap();
        assert_eq!(json!(model), serde_json::from_slice::<Value>(&stored).unwrap(), "{name}");
        assert_eq!(folder.problem().unwrap().space().names(), model.space().names());
        assert!(!folder.is_outdated(), "{name}");
        let runs = ["experiments", "failed_experiments"].map(|key| summary[key].as_u64().unwrap());
        assert_eq!(folder.observations().unwrap().len() as u64, runs[0] + runs[1], "{name}");
    }
}

#[test]
fn every_model_answers_as_it_did() {
    for (name, _) in FOLDERS {
        let model = Folder::new(frozen(name)).model().unwrap();
        let (names, then) = (model.space().names(), answer(&format!("{name}.eval.csv")));
        let states: Vec<f64> =
            rows(&then).iter().flat_map(|row| &row[..names.len()]).copied().collect();
        let now = printed(|out| roa_io::write_evaluation(out, &model, &states));
        assert_alike(name, &now, &then, 1e-10);

        let then = answer(&format!("{name}.predict.csv"));
        let run = model.predict(&rows(&then)[0][1..], 0.5, 2.0).unwrap().trajectory;
        let now = printed(|out| roa_io::write_trajectory(out, &names, &run));
        assert_alike(name, &now, &then, 1e-6);
    }
}

#[test]
fn every_proof_is_repeated() {
    for (name, evidence) in FOLDERS {
        let verification = Folder::new(frozen(name)).model().unwrap().verify(&());
        assert_eq!(
            matches!(verification, Verification::Proved { .. }),
            matches!(evidence, Evidence::Proved | Evidence::ProvedForModel),
            "{name}: {verification:?}"
        );
    }
}

#[test]
fn every_folder_can_be_copied() {
    for (name, _) in FOLDERS {
        let (folder, place) = thawed(name);
        let (model, path) = (folder.model().unwrap(), place.path().join("copy"));
        folder.copy_to(&path, &model, &()).unwrap();
        let copy = Folder::new(path);
        assert!(copy.holds(&model), "{name}");
        assert_eq!(copy.observations().unwrap(), folder.observations().unwrap(), "{name}");
    }
}
