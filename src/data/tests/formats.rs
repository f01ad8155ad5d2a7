//! One table, saved in many ways.

use std::io::{Cursor, Write};

use crate::data::keys;
use crate::data::testing::*;
use crate::data::*;

const CLEAN: &str =
    "size,weight,région,label\n1.5,10,Île de France,b\n2.5,,Nord,a\n-3,30,Nord,b\n4,40.25,Île de France,a\n";

fn clean_inputs() -> Vec<Vec<f64>> {
    vec![vec![1.5, 10.0, 0.0, 1.0], vec![2.5, 26.75, 1.0, 0.0], vec![-3.0, 30.0, 1.0, 0.0], vec![4.0, 40.25, 0.0, 1.0]]
}

#[track_caller]
fn assert_clean(content: impl AsRef<[u8]>, edit: impl FnOnce(&mut FileSource)) {
    let (folder, clean_folder) = (Folder::new(), Folder::new());
    let settings = folder.settings(&content, edit);
    assert_eq!(inputs_of(&settings, 0), clean_inputs(), "{}", String::from_utf8_lossy(content.as_ref()));
    assert_eq!(facts(&settings).digest, facts(&clean_folder.settings(CLEAN, |_| ())).digest);
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn with_index(first: &str) -> String {
    let label = |line: usize| if line == 0 { first.to_owned() } else { format!("{line},") };
    CLEAN.lines().enumerate().map(|(line, cells)| format!("{}{cells}\n", label(line))).collect()
}

#[test]
fn every_way_to_save_a_table_gives_the_clean_result() {
    let variants = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n,,,\n  \n"),
        CLEAN.replace(",,", ",NA,"),
        CLEAN.replace(",,", ",#N/A,").replace("Nord", "\"Nord\""),
        CLEAN.replacen('Î', "I\u{302}", 1).replace("-3", "\u{2212}3e0"),
        CLEAN.to_uppercase(),
        CLEAN.trim_end().to_owned(),
        format!("Survey of 2024\n\n{CLEAN}"),
        format!("Survey,,,\nYear,2024,,\n,,,\nMeasures,,Classes,\n{CLEAN}"),
        format!("# exported, by hand\n{CLEAN}"),
        format!("```csv\n{CLEAN}```\n"),
        with_index(","),
        with_index("Unnamed: 0,"),
        with_index(""),
    ];
    for variant in variants {
        assert_clean(&variant, |_| ());
        assert_clean(&variant, |source| source.target = named(&["label"]));
    }
    assert_clean(CLEAN.split_once('\n').unwrap().1, |_| ());
}

#[test]
fn encodings_and_gzip_are_recognised() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin: Vec<u8> = CLEAN.chars().map(|c| c as u8).collect();
    assert_eq!([decode(&utf16), decode(&latin)], [CLEAN; 2]);
    let (start, end) = CLEAN.as_bytes().split_at(20);
    for bytes in [utf16, latin, [gzip(start), gzip(end)].concat()] {
        assert_clean(bytes, |source| source.categorical = named(&["région"]));
    }
}

/// The `rows` are on the second sheet. The first is empty, and has a `state` and a `kind`.
fn workbook(state: &str, kind: &str, rows: &str) -> Vec<u8> {
    const OFFICE: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link =
        |id: &str, kind: &str, to: &str| format!(r#"<Relationship Id="{id}" Type="{OFFICE}/{kind}" Target="{to}"/>"#);
    let sheets = format!(
        r#"<sheet name="Notes" sheetId="1" state="{state}" r:id="a"/><sheet name="Data" sheetId="2" r:id="b"/>"#
    );
    let files = [
        ("_rels/.rels", format!("<Relationships>{}</Relationships>", link("w", "officeDocument", "xl/workbook.xml"))),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{OFFICE}"><sheets>{sheets}</sheets></workbook>"#)),
        (
            "xl/_rels/workbook.xml.rels",
            format!(
                "<Relationships>{}{}</Relationships>",
                link("a", kind, &format!("{kind}s/a.xml")),
                link("b", "worksheet", "worksheets/b.xml")
            ),
        ),
        (&format!("xl/{kind}s/a.xml"), "<worksheet><sheetData></sheetData></worksheet>".to_owned()),
        ("xl/worksheets/b.xml", format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ];
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in files {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn clean_sheet() -> String {
    let row = |(line, row): (&str, usize)| {
        let cell = |(text, column): (&str, char)| match text.parse::<f64>() {
            Ok(_) => format!(r#"<c r="{column}{row}"><v>{text}</v></c>"#),
            Err(_) => format!(r#"<c r="{column}{row}" t="inlineStr"><is><t>{text}</t></is></c>"#),
        };
        format!(r#"<row r="{row}">{}</row>"#, line.split(',').zip('C'..).map(cell).collect::<String>())
    };
    format!("Title\n{CLEAN}").lines().zip(3..).map(row).collect()
}

#[test]
fn the_first_visible_worksheet_is_read() {
    for (state, kind) in [("hidden", "worksheet"), ("veryHidden", "worksheet"), ("visible", "chartsheet")] {
        assert_clean(workbook(state, kind, &clean_sheet()), |_| ());
    }
}

#[test]
fn a_formula_needs_a_stored_value() {
    let with = |cell: &str| workbook("hidden", "worksheet", &clean_sheet().replace("<v>30</v>", cell));
    assert_clean(with("<f>5*6</f><v>30</v>"), |_| ());
    for cell in ["<f>5*6</f>", "<f>5*6</f><v></v>"] {
        let error = refusal(&Folder::new().settings(with(cell), |_| ()));
        assert!(error.message.contains("line 7, column `") && error.message.ends_with("no stored value"), "{error}");
    }
}

#[test]
fn a_dropped_column_needs_no_stored_values() {
    let next = ('C'..).nth(CLEAN.lines().next().unwrap().split(',').count()).unwrap();
    let cells = |row| match row {
        4 => format!(r#"<c r="{next}4" t="inlineStr"><is><t>twice</t></is></c></row>"#),
        5.. => format!(r#"<c r="{next}{row}"><f>2*C{row}</f></c></row>"#),
        _ => "</row>".to_owned(),
    };
    let sheet: String =
        clean_sheet().split_terminator("</row>").zip(3..).map(|(start, row)| start.to_owned() + &cells(row)).collect();
    let bytes = workbook("hidden", "worksheet", &sheet);
    assert_clean(&bytes, |source| {
        source.target = vec![crate::data::Column::Position(-2)];
        source.drop = vec![crate::data::Column::Name("twice".into())];
    });
    let error = refusal(&Folder::new().settings(&bytes, |_| ()));
    assert!(error.message.contains("line 5, column `twice`: a formula has no stored value"), "{error}");
}

#[test]
fn a_sheet_is_read_wherever_its_table_stands() {
    let bytes = workbook("visible", "worksheet", &clean_sheet());
    assert_clean(&bytes, |source| source.dialect.sheet = Some("data".into()));
    let error = refusal(&Folder::new().settings(&bytes, |source| source.dialect.sheet = Some("Results".into())));
    assert_eq!((error.key, error.help.as_str()), (&keys::SHEET.key, "its sheets are `Notes`, `Data`"));
}

fn npy(description: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{description}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn npy_arrays_are_read_in_either_order_and_endianness() {
    let files = [
        npy("<f8", "False", "(2, 3)", [1.0, -2.0, 3.0, 4.0, 5.0, 6.0].map(f64::to_le_bytes).as_flattened()),
        npy("<f4", "True", "(2, 3)", [1.0, 4.0, -2.0, 5.0, 3.0, 6.0].map(f32::to_le_bytes).as_flattened()),
        npy(">i2", "False", "(2, 1, 3)", [1, -2, 3, 4, 5, 6].map(i16::to_be_bytes).as_flattened()),
    ];
    for file in files {
        assert_eq!(inputs_of(&Folder::new().settings(file, |_| ()), 0), [[1.0, -2.0], [4.0, 5.0]]);
    }
}

#[test]
fn idx_images_take_their_labels_and_test_rows_from_other_files() {
    let folder = Folder::new();
    let images = [0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 0, 128, 64, 255];
    let settings = folder.settings(gzip(&images), |source| {
        source.target.clear();
        source.target_path = Some(folder.write("labels", [0, 0, 8, 1, 0, 0, 0, 2, 10, 9]));
        source.test_path = Some(folder.write("test", [0, 0, 8, 2, 0, 0, 0, 1, 0, 0, 0, 2, 32, 16]));
        source.test_target_path = Some(folder.write("test-labels", [0, 0, 8, 1, 0, 0, 0, 1, 10]));
    });
    let settings = DataSettings { task: Some(Task::Classification), scale: Scale::Divide(64.0), ..settings };
    let fold = Catalog::default().fold(&settings, 0, 0).unwrap();
    assert_eq!([inputs(&fold, 0), inputs(&fold, 2)].concat(), [[0.0, 2.0], [1.0, 3.984375], [0.5, 0.25]]);
    assert_eq!(fold.classes(), ["9", "10"]);
    assert_eq!(class_of_rows(&fold), [1, 0, 1]);
}

#[test]
fn quoted_line_ends_and_line_numbers_survive_the_cut_into_blocks() {
    let rows = "0.5,\"two\r\nlines, \"\"quoted\"\"\",a\r\n1.5,six\" tall,b\r\n".repeat(50_000);
    let folder = Folder::new();
    let read = facts(&folder.settings(format!("x,note,y\r\n{rows}"), |_| ()));
    assert_eq!((read.rows, read.inputs), ([100_000, 0, 0], 3));
    let error = refusal(&folder.settings(format!("x,note,y\r\n{rows}oops,,a"), |_| ()));
    assert!(error.message.contains("line 150002, column `x`"), "{error}");
}

#[test]
fn unreadable_files_are_refused_with_their_cause() {
    let whole = gzip(CLEAN.as_bytes());
    let cases: [(&[u8], &str); 9] = [
        (b"", "is empty"),
        (b"x,y\n", "no rows"),
        (b"x,z,y\n1,2,a\n3,b\n4,5,a\n", "line 3: the row that starts with `3` has 2 cells, not 3"),
        (b"x,y\n1,a\n2,\"b\n3,a\n", "line 3: this row never ends"),
        (&[0; 100], "is not text"),
        (&whole[..whole.len() - 9], "cannot read"),
        (&[0, 0, 8, 1, 0, 0, 0, 9, 1], "shorter than its header says"),
        (&[0, 0, 8, 2, 255, 255, 255, 255, 255, 255, 255, 255], "of memory"),
        (b"PK\x03\x04 and no more", "no readable xlsx"),
    ];
    for (bytes, cause) in cases {
        let error = refusal(&Folder::new().settings(bytes, |_| ()));
        assert!(error.message.contains(cause), "{error}");
    }
    let error = refusal(&Folder::new().settings(CLEAN, |source| source.test_path = Some(std::env::temp_dir())));
    assert!(error.key == &keys::TEST_PATH.key && error.message.contains("is a folder"), "{error}");
}

#[test]
fn no_cut_or_changed_byte_makes_reading_panic() {
    let folder = Folder::new();
    for file in [with_index(",").into_bytes(), npy("<i2", "False", "(2, 2)", &[1; 8])] {
        for at in 0..file.len() {
            let changed = b"\",\n9".map(|byte| [&file[..at], &[byte], &file[at + 1..]].concat());
            for bytes in changed.iter().map(Vec::as_slice).chain([&file[..at], &file[at..]]) {
                let _ = Catalog::default().fold(&folder.settings(bytes, |_| ()), 0, 0);
            }
        }
    }
}
