use super::super::Decimal;
use super::super::cell;
use super::*;

#[test]
fn every_spelling_of_a_table_reads_the_same() {
    for text in [
        "a,b,label\n1.5,-2,x y\n3,0.25,z\n",
        "\u{feff}a,b,label\r\n1.5,-2,x y\r\n3,0.25,z",
        "a,b,label\r1.5,-2,x y\r3,0.25,z\r",
        "a,b,label\r\r\n1.5,-2,x y\r\r\n3,0.25,z\r\r\n",
        "a;b;label\n1,5;-2;x y\n3;0,25;z\n;;\n",
        "sep=;\na;b;label\n1.5;-2;x y\n3;0.25;z\n",
        "a\tb\tlabel\n1,5\t-2\tx y\n3\t2,5e-1\tz\n",
        "a  b label\n 1.5   -2 \"x y\"\n3 .25 z\n",
        "a b label\n1,5 -2 \"x y\"\n3 0,25 z\n",
        "a, b, label,\n1.5, \u{2212}2, \"x y\",\n+3, 0.25, z,\n",
        "a,\tb,\tlabel\n1.5,\t-2,\tx y\n3,\t0.25,\tz\n",
        "\"a\",\"b\",\"label\"\n\"1,5\",\"-2\",\"x\ny\"\n\"3\",\"0,25\",\"z\"\n",
        "Results,,\nRate,100\n\na,b,label\n1.5,-2,x y\n\n3,0.25,z\nTotal,4.5,\n",
        "Inputs,Inputs,Out\na,b,label\n(g),m/s2,\n1.5,-2,x y\n3,0.25,z\n",
        "a,b,label\n(g),(g),(g)\n1.5,-2,x y\n3,0.25,z\n",
        "# a,b,label\n1.5,-2,x y\n# a remark\n3,0.25,z\n",
        "label,a,b\nx y,1.5,-2\nlabel,a,b\nz,3,0.25\n",
        ",a,b,label\n0,1.5,-2,x y\n1,3,0.25,z\n",
        "\"a\" \"b\" \"label\"\n\"1\" 1.5 -2 \"x y\"\n\"2\" 3 0.25 \"z\"\n",
    ] {
        let data = accepted(text, &table());
        assert_eq!(data.channels, ["a", "b"], "{text}");
        assert_eq!(data.values, [1.5, -2.0, 3.0, 0.25], "{text}");
        assert_eq!(labels(&data), ["x y", "z"], "{text}");
    }
}

#[test]
fn utf16_needs_its_mark() {
    let bytes: Vec<_> =
        "\u{feff}a\tlabel\r\n1\tété\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(labels(&accepted(&bytes, &table())), ["été"]);
    assert_refused(&bytes[2..], &table(), "byte-order mark");
}

#[test]
fn invalid_bytes_keep_labels_apart() {
    let data = accepted(b"a,label\n1,caf\xe9\n2,caf\xe8\n", &table());
    assert_eq!(labels(&data), ["caf\\xE9", "caf\\xE8"]);
    assert_noted(&data, "not UTF-8");
}

#[test]
fn short_numbers_are_read_as_the_standard_library_reads_them() {
    let check = |text: &str| {
        let word = format!("{text},7.7,-7,7");
        let word = u64::from_le_bytes(*word.as_bytes().first_chunk().unwrap());
        let found = cell::short_decimal(word, text.len(), b'.');
        let expected = text.parse::<f32>().ok().filter(|_| text.len() <= 8);
        assert_eq!(found.map(f32::to_bits), expected.map(f32::to_bits), "{text}");
    };
    for whole in (0..100_000_000).step_by(49_999) {
        let digits = whole.to_string();
        for start in 0..digits.len() {
            check(&digits[start..]);
            for point in start..=digits.len() {
                let text = format!("-{}.{}", &digits[start..point], &digits[point..]);
                check(&text);
                check(&text[1..]);
            }
        }
    }
    for text in ["", "-", ".", "-.", "1.2.3", "1..2", "--1", "1-", "1:", "/1", "1é"] {
        check(text);
    }
}

#[test]
fn rows_cross_buffer_ends_whole() {
    let rows: String = (0..400_000).map(|row| format!("0.5,{row}0,a\r\n")).collect();
    let data = accepted(rows, &table());
    assert!((0..400_000).all(|row| data.values[2 * row + 1] == 10.0 * row as f32));
    assert!(data.place(399_999).ends_with("wave.csv, line 400000"));
}

#[test]
fn serial_logs() {
    for text in [
        "IMU ready\nax:1 ay:-2\nax:3 ay:4\nax:5 a",
        "ax = 1, ay = -2 g\nax = 3, ay = 4 g\n",
        "12:00:01.230 -> Rate = 104 Hz\n12:00:01.250 -> ax:1,ay:-2\n12:00:01.270 -> ax:3,ay:4\n",
        "12:00:01.230 -> ax,ay\n12:00:01.250 -> 1,-2\n12:00:01.270 -> 3,4\n",
        "\x1b[32max:1\tay:-2\x1b[0m\n\x1b[32max:3\tay:4\x1b[0m\n",
    ] {
        let data = accepted(text, &recordings());
        assert_eq!(data.channels, ["ax", "ay"], "{text}");
        assert_eq!(data.values, [1.0, -2.0, 3.0, 4.0], "{text}");
        assert_eq!(data.rate_hz, text.contains("->").then_some(50.0));
    }
    assert_refused("ax:1 ay:2\ngx:1 gy:2\nax:1 ay:2\n", &unknown(), "line 2");
}

#[test]
fn libsvm_rows_are_padded() {
    let data = accepted("+1 1:0.5 3:2 # first\n-1\n1 2:4\n", &table());
    assert_eq!(data.channels, ["x1", "x2", "x3"]);
    assert_eq!(data.values, [0.5, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 4.0, 0.0]);
    assert_eq!(labels(&data), ["+1", "-1", "+1"]);
    assert_eq!(accepted("1 2:4\n", &model("x1,x2,x3")).values, [0.0, 4.0, 0.0]);
    let both = folder(&[("a.txt", "1 1:5\n"), ("b.txt", "2 0:6 2:7\n")], &table()).unwrap();
    assert_eq!(both.values, [0.0, 5.0, 0.0, 6.0, 0.0, 7.0]);
}

#[test]
fn libsvm_from_index_zero() {
    assert_eq!(accepted("1 0:5 1:6\n", &table()).channels, ["x0", "x1"]);
    assert_eq!(accepted("1 1:6\n", &model("x0,x1")).values, [0.0, 6.0]);
    assert_eq!(accepted("1 0:5 1:6\n", &model("x1,x2")).values, [5.0, 6.0]);
    assert_refused("1 0:5 2:6\n", &model("x1,x2"), "from 0 to 2");
}

#[test]
fn edge_impulse_json() {
    let json = |values| {
        format!(
            r#"{{"payload":{{"interval_ms":16,"sensors":[{{"name":"a"}},{{"name":"b"}}],"values":{values}}}}}"#
        )
    };
    let data = accepted(json("[[1,2],[3,4.5]]"), &model("b,a"));
    assert_eq!((data.samples.values, data.samples.rate_hz), (vec![2.0, 1.0, 4.5, 3.0], Some(62.5)));
    assert_refused(json("[[1,2],[3,null]]"), &unknown(), "sample 2: `b`");
    assert_refused(json("[[1,2],[3]]"), &unknown(), "1 values for 2 sensors");
}

#[test]
fn thousands() {
    let with = |decimal| ReadOptions { decimal: Some(decimal), ..table() };
    let late = "a;label\n".to_owned() + &"950;x\n".repeat(400) + "1.280;y\n";
    assert_refused(&late, &table(), "line 402");
    assert_eq!(accepted(&late, &with(Decimal::Comma)).values[400], 1280.0);
    assert_eq!(accepted(&late, &with(Decimal::Point)).values[400], 1.28);
    assert_refused(late.replace('.', ","), &table(), "`1,280` on line 402");
    assert_refused("a,label\n1 280,x\n950,y\n", &table(), "`1 280` has a space");
    assert_eq!(accepted("1.280,x\n950,y\n2.5,y\n", &table()).values, [1.28, 950.0, 2.5]);
    for text in [
        "a,label\n\"1,001,280.5\",x\n(0.25),y\n",
        "a;label\n1\u{202f}001\u{a0}280,5;x\n-0,25;y\n",
        "a;label\n1.001.280,5;x\n-0,25;y\n",
        "a,label\n１００１２８０．５,x\n－０．２５,y\n",
    ] {
        assert_eq!(accepted(text, &table()).values, [1_001_280.5, -0.25], "{text}");
    }
}

#[test]
fn odd_first_lines() {
    for (text, first, rate) in [
        (
            "1600000000.0, 1600000000.0, 1600000000.0\n32.0, 32.0, 32.0\n1,2,3\n4,5,6\n",
            "x1",
            Some(32.0),
        ),
        ("A_X [mg] A_Y [mg] A_Z [mg] \n1\t2\t3\n4\t5\t6\n", "A_X [mg]", None),
        ("-,-,-\n1,2,3\n\n-,-,-\n4,5,6\n", "x1", None),
        ("\"a\",\"b\",\"c\"\n\"140\",1,2,3\n\"141\",4,5,6\n", "a", None),
        ("time_ms,a,b,c,hum[0,7,8,9\n10,1,2,3\n20,4,5,6\n", "a", Some(100.0)),
        ("Time;a;b;c\n00.00.01;1;2;3\n00.00.02;4;5;6\n", "a", Some(1.0)),
        ("timestamp,a,b,c\n0,1,2,3\n0.02,4,5,6\n", "a", Some(50.0)),
    ] {
        let data = accepted(text, &recordings());
        assert_eq!(data.values, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0], "{text}");
        assert_eq!((&*data.channels[0], data.rate_hz), (first, rate), "{text}");
    }
    assert_eq!(accepted("1,2\n3,4\n-,-\n5,6\n", &recordings()).runs, [0..2, 2..3]);
}

#[test]
fn arff() {
    let head = "% c\n@RELATION r\n@attribute 'a, b' real\n@attribute c numeric\n@attribute k {'x y',z}\n@data\n";
    let data = accepted(format!("{head}1.5, 2, z\n% c\n3,4,'x y'\n{{1 5}}\n"), &table());
    assert_eq!(data.channels, ["a, b", "c"]);
    assert_eq!(data.values, [1.5, 2.0, 3.0, 4.0, 0.0, 5.0]);
    assert_eq!(labels(&data), ["z", "x y", "x y"]);
    assert_refused(format!("{head}1,2,z\n3,4,?\n5,6,z\n"), &table(), "line 8");
}

#[test]
fn arff_takes_either_quote_and_commas_or_tabs() {
    let head = "@relation r\n@attribute\t\"a b\"\treal\n@attribute k{ 'x, y',z}\n@data\n";
    let rows = ["1 , \"it's, so\"", "2\t'a\\'b'", "{0 3, 1 '?, }'}", "{}", "4,'?'"].join("\n");
    let data = accepted(format!("{head}{rows}\n"), &table());
    assert_eq!(data.channels, ["a b"]);
    assert_eq!(data.values, [1.0, 2.0, 3.0, 0.0, 4.0]);
    assert_eq!(labels(&data), ["it's, so", "a'b", "?, }", "x, y", "?"]);
    assert_refused(format!("{head}{{2 1}}\n"), &table(), "line 5: `{2 1}` is not a sparse row");
}

#[test]
fn numpy() {
    let npy = |kind: &str, fortran: &str, shape: &str| {
        let header =
            format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
        let values = (1..=12i16).flat_map(i16::to_be_bytes);
        [
            &b"\x93NUMPY\x01\0"[..],
            &[header.len() as u8, 0],
            header.as_bytes(),
            &Vec::from_iter(values),
        ]
        .concat()
    };
    assert_eq!(
        accepted(npy(">i2", "False", "(4, 3)"), &recordings()).values[..4],
        [1.0, 2.0, 3.0, 4.0]
    );
    assert_eq!(
        accepted(npy(">i2", "True", "(4, 3)"), &recordings()).values[..4],
        [1.0, 5.0, 9.0, 2.0]
    );
    let takes = npy(">i2", "False", "(2, 2, 3)");
    let data = accepted(&takes, &ReadOptions { window: Some(3), ..recordings() });
    assert_eq!((&data.values[..4], &data.runs[..]), (&[1.0, 4.0, 2.0, 5.0][..], &[0..3, 3..6][..]));
    assert_refused(&takes, &recordings(), "does not tell samples from channels");
    assert_refused(npy("<f8", "False", "(9, 9)"), &table(), "cut off");
    assert_refused(npy("<f8", "False", "(4294967296, 4294967296)"), &table(), "cut off");
    assert_refused(npy("|O", "False", "(2,)"), &table(), "astype");
}

#[test]
fn edge_impulse_cbor() {
    let sensors = serde_json::json!([{"name": "a"}, {"name": "b"}]);
    let payload =
        serde_json::json!({"interval_ms": 16, "sensors": sensors, "values": [[1, 2], [3, 4.5]]});
    let mut bytes = Vec::new();
    ciborium::into_writer(&serde_json::json!({"payload": payload}), &mut bytes).unwrap();
    let data = accepted(&bytes, &recordings());
    assert_eq!((data.samples.values, data.samples.rate_hz), (vec![1.0, 2.0, 3.0, 4.5], Some(62.5)));
    assert_refused(&bytes[..bytes.len() - 2], &recordings(), "cut off");
}

#[test]
fn sounds_that_are_not_read_are_named() {
    assert_refused(
        b"RF64\xff\xff\xff\xffWAVEds64",
        &recordings(),
        "RF64 sound; save it as plain WAV",
    );
    assert_refused(wav(3, 64, &0.5f64.to_le_bytes()), &recordings(), "32-bit float");
    assert_eq!(accepted(wav(3, 32, &0.5f32.to_le_bytes()), &recordings()).values, [0.5]);
}
