//! Oscilloscopes' files, which give a start and a step in place of times.

use roa_logs::{Layout, survey};

use super::{assert_refused, folder, layout, read, read_with, rows};

/// Ways to save samples at -1, -0.75 and -0.5 s.
pub const EXPORTS: [&str; 10] = [
    "Increment,Start,y,x,n\n0.25,-1,Volt,Volt,Sequence\n,,1,5,0\n,,0,7,1\n,,3,6,2\n",
    "n,x,y,Start,Increment,Remarks\nSequence,Volt,Volt,-1,0.25,ok\n0,5,1,,,ok\n1,7,0\n2,6,3\n",
    "n,x,y,Start,Increment,\nSequence,Volt,Volt,-1.0e+00,2.5e-01\n0,5,1,\n1,7,0,\n2,6,3,\n",
    "n;x;y;Start;Increment\nSequence;AMPERE;WATT;-1,5;0,25\n2;5;1\n3;7;0\n4;6;3\n",
    "x,y,t0 =-1.0e+00, tInc = 2.5e-01,\n5,1,,\n7,0,,\n6,3,,\n",
    "Model,A1\nXOrg:,-1\nXInc:,0.25\nx,y\n5,1\n7,0\n6,3\n",
    "Start,-1\nTime interval :,250mS\n\nindex,x,y\n0,5,1\n1,7,0\n2,6,3\n",
    "# Sample interval (ms): 250\n# t0: -1\nx\ty\n5\t1\n7\t0\n6\t3\n",
    "Sample Interval,1e-9\nTIME,x,y\n-1,5,1\n-0.75,7,0\n-0.5,6,3\n",
    "Sample Interval,1e-9,s\nZeit,x,y\n-1,5,1\n-0.75,7,0\n-0.5,6,3\n",
];

#[test]
fn the_times_follow_from_the_start_and_the_step() {
    for text in EXPORTS {
        let expected = [[[-1.0, 5.0, 1.0], [-0.75, 7.0, 0.0], [-0.5, 6.0, 3.0]]];
        assert_eq!(rows(&read(text, "")), expected, "{text}");
    }
}

#[test]
fn the_options_win_and_a_bad_step_is_an_error() {
    let last = |data| *read(EXPORTS[2], data).runs[0].trajectory.times().last().unwrap();
    assert_eq!(["time = 'n'", "dt = 3", "time_unit = 'min'"].map(last), [-0.5, 6.0, 120.0]);
    for step in ["0", "fast", "2 furlongs"] {
        assert_refused(EXPORTS[2].replace("2.5e-01", step), "", "line 2: the time between samples");
    }
}

#[test]
fn the_channel_is_named_and_the_samples_numbers_are_no_state() {
    let text = "X,CH1,Start,Increment,\nSequence,Volt,0,2e-09\n0,6.4e1,\n1,6.3e1,\n2,6.6e1,\n";
    let survey = survey(&[folder(&[("scope.csv", text.as_bytes())]).path()]).unwrap();
    assert!(survey.to_string().contains("a row every 2e-9 s"), "{survey}");
    assert!(survey.problem_file().unwrap().contains("\nname = \"CH1\"\n"));
    assert!(read_with(text, &Layout::named(["x"])).is_err());
}

#[test]
fn columns_with_such_names_are_left_alone() {
    let text = "t,x,y,start,increment\n0,1,2,1,5\n1,3,4\n2,5,6\n";
    assert_eq!(read_with(text, &layout("")).unwrap().runs[0].trajectory.times(), [0.0, 1.0, 2.0]);
}
