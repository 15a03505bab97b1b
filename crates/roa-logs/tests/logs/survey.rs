//! What `roa init` shows and writes.

use roa_logs::survey;

use super::folder;

fn swing(size: f64) -> String {
    let row = |row| {
        let time = 0.02 * f64::from(row);
        format!("{row};{};{};7;ok\n", 20 * row, size * (3.0 + (-time).exp() * (9.0 * time).cos()))
    };
    format!("n;Time [ms];Arm angle [rad];gain;status\n{}", (0..500).map(row).collect::<String>())
}

#[test]
fn a_survey_describes_columns_and_names_the_odd_file() {
    let [a, b, c] = [1.0, 1.1, 57.3].map(swing);
    let files =
        folder(&[("a.csv", a.as_bytes()), ("b.csv", b.as_bytes()), ("c.csv", c.as_bytes())]);
    let survey = survey(&[files.path()]).unwrap();
    let text = survey.to_string();
    for words in [
        "500 rows, 1 run, a row every 0.02 s",
        "0 to 9980, the time",
        "Arm angle [rad]  2.29",
        "ends around 3\n",
    ] {
        assert!(text.contains(words), "no {words:?} in {text}");
    }
    let odd: Vec<_> = text.lines().filter(|line| line.contains("another unit")).collect();
    assert!(odd.len() == 1 && odd[0].contains("c.csv"), "{odd:?}");

    let problem: toml::Table = survey.problem_file().unwrap().parse().unwrap();
    let [state] = &problem["state"].as_array().unwrap()[..] else { panic!("{problem}") };
    assert_eq!(
        (state["name"].as_str(), state["column"].as_str()),
        (Some("Arm_angle"), Some("Arm angle"))
    );
}

#[test]
fn what_cannot_be_a_state_is_not_made_one_and_the_survey_says_why() {
    let read = |text: &str| survey(&[folder(&[("log.csv", text.as_bytes())]).path()]).unwrap();
    let dated = read("timestamp,x\n45366.41,3\n45366.42,1.5\n45366.43,2\n");
    assert!(dated.to_string().contains("a spreadsheet's date"));
    assert_eq!(dated.problem_file().unwrap().matches("\n[[state]]").count(), 1);
    let bracketed = read("t,x\n0,3\n1,(1)\n2,(2)\n3,(1)\n4,1\n");
    assert!(bracketed.to_string().contains("`(1)` is not a number"));
    assert!(bracketed.problem_file().unwrap_err().to_string().contains("could be a state"));
}
