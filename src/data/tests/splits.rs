//! Splits, and what held-out rows may not touch.

use std::collections::BTreeSet;

use crate::data::keys;
use crate::data::testing::*;
use crate::data::*;

/// Every fourth row is `b`, and neighbours share one of 20 groups.
fn hundred_rows(folder: &Folder, edit: impl FnOnce(&mut FileSource)) -> DataSettings {
    let rows: String =
        (0..100).map(|row| format!("{row}.5,{},{}\n", row / 5, if row % 4 == 0 { "b" } else { "a" })).collect();
    folder.settings(format!("x,site,y\n{rows}"), edit)
}

fn all_folds(settings: &DataSettings) -> Vec<[Vec<u32>; 3]> {
    let catalog = Catalog::default();
    (0..facts(settings).folds).map(|fold| catalog.fold(settings, 0, fold).unwrap().rows.clone()).collect()
}

fn rare_rows(rows: &[u32]) -> usize {
    rows.iter().filter(|&row| row % 4 == 0).count()
}

#[test]
fn shares_are_stratified_and_naive_scores_follow() {
    let folder = Folder::new();
    let settings = DataSettings { holdout: Holdout::Share(0.2), test: 0.12, ..hundred_rows(&folder, |_| ()) };
    let rows = &all_folds(&settings)[0];
    assert_eq!(rows.each_ref().map(|rows| (rows.len(), rare_rows(rows))), [(68, 17), (20, 5), (12, 3)]);
    assert!(rows.iter().all(|rows| rows.is_sorted()));
    assert_eq!(facts(&settings).naive, [Some(0.75); 3]);
    assert_eq!(facts(&folder.settings("x,y\n1,10\n2,16\n", |_| ())).naive, [Some(3.0), None, None]);
}

#[test]
fn each_row_validates_once_or_tests_in_every_fold() {
    let folder = Folder::new();
    let folds = all_folds(&DataSettings { holdout: Holdout::Folds(4), test: 0.2, ..hundred_rows(&folder, |_| ()) });
    let mut seen = folds[0][2].clone();
    for [training, validation, test] in &folds {
        assert_eq!((training.len(), validation.len(), rare_rows(validation), test), (60, 20, 5, &folds[0][2]));
        seen.extend(validation);
    }
    seen.sort_unstable();
    assert!(seen.into_iter().eq(0..100));
}

#[test]
fn groups_stay_together() {
    let folder = Folder::new();
    let grouped = hundred_rows(&folder, |source| source.group = named(&["site"]).pop());
    assert_eq!(facts(&grouped).inputs, 1);
    for holdout in [Holdout::Share(0.2), Holdout::Folds(4)] {
        for rows in all_folds(&DataSettings { holdout, test: 0.2, ..grouped.clone() }) {
            let groups = rows.each_ref().map(|rows| rows.iter().map(|row| row / 5).collect::<BTreeSet<_>>().len());
            assert_eq!(groups.iter().sum::<usize>(), 20);
            assert!(groups[1..].iter().all(|count| (3..=5).contains(count)), "{groups:?}");
        }
    }
    assert_eq!(refusal(&DataSettings { holdout: Holdout::Folds(21), ..grouped }).key, &keys::GROUP.key);
}

#[test]
fn a_learning_curve_grows_its_training_rows_and_keeps_its_validation_rows() {
    let folder = Folder::new();
    let limited =
        |rows| DataSettings { holdout: Holdout::Share(0.2), rows: Some(rows), ..hundred_rows(&folder, |_| ()) };
    let (few, more) = (&all_folds(&limited(8))[0], &all_folds(&limited(40))[0]);
    assert_eq!((few[0].len(), rare_rows(&few[0]), &few[1]), (8, 2, &more[1]));
    assert!(few[0].iter().all(|row| more[0].contains(row)));
    assert_eq!(refusal(&limited(81)).key, &keys::ROWS.key);
}

#[test]
fn editing_a_held_out_row_changes_no_training_number() {
    let folder = Folder::new();
    let fold_of = |rows: &[&str]| {
        let settings = folder.settings(format!("x,c,y\n{}\n", rows.join("\n")), |_| ());
        let settings = DataSettings { holdout: Holdout::Share(0.34), scale: Scale::Standard, ..settings };
        Catalog::default().fold(&settings, 0, 0).unwrap()
    };
    let held_out = fold_of(&["1,u,1"; 3]).rows[1][0] as usize;
    for (row, expected) in [("1000,u,5", [999.0, 1.0, 0.0]), (",new,-7", [0.0; 3])] {
        let mut rows = vec!["0,u,10", "2,v,30"];
        rows.insert(held_out, row);
        let fold = fold_of(&rows);
        assert_eq!(inputs(&fold, 0), [[-1.0, 1.0, 0.0], [1.0, 0.0, 1.0]]);
        assert_eq!(inputs(&fold, 1), [expected]);
        assert_eq!((fold.target_scaling.shift[0], fold.target_scaling.scale[0]), (20.0, 10.0));
        assert_eq!((&fold.refitted().rows[0], fold.refitted().inputs()), (&vec![0, 1, 2], 3));
    }
}

#[test]
fn a_rare_class_keeps_its_output_in_every_fold() {
    let folder = Folder::new();
    let settings = folder.settings("x,y\n1,a\n2,a\n3,a\n4,b\n5,b\n6,b\n7,c\n", |_| ());
    let settings = DataSettings { holdout: Holdout::Folds(3), ..settings };
    let counts = [0, 1, 2].map(|fold| Catalog::default().fold(&settings, 0, fold).unwrap().class_counts.clone());
    assert_eq!(counts, [[2, 2, 0], [2, 2, 1], [2, 2, 1]]);
    assert_notice(&facts(&settings), "class `c`");
    assert_eq!(refusal(&DataSettings { holdout: Holdout::Folds(u32::MAX), ..settings }).key, &keys::FOLDS.key);
}
