//! Parsing of user-supplied terrain files.

use ambler::store::input::{ColumnChoice, Profile};

fn read_profile(file: &[u8], [x, height]: [Option<&str>; 2]) -> Result<Profile, String> {
    let choice = ColumnChoice {
        x_column: x.map(String::from),
        height_column: height.map(String::from),
        hint: "Use --x-column and --height-column",
    };
    Profile::read(file, "file", &choice).map_err(|error| error.to_string())
}

fn read_heights(file: &[u8]) -> Result<Vec<f64>, String> {
    Ok(ambler::search::episode::heights_to_f64(&read_profile(file, [None; 2])?.resample(false).0))
}

/// `expected` is JSON without names or units.
#[track_caller]
fn assert_reads_as(file: &str, columns: [Option<&str>; 2], expected: &str) {
    let actual = read_profile(file.as_bytes(), columns).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    let [(actual, actual_fit), (expected, expected_fit)] =
        [actual, read_profile(expected.as_bytes(), [None; 2]).unwrap()].map(|profile| profile.resample(false));
    let lengths = [actual_fit, expected_fit].map(|fit| fit.length.map(|length| (length * 1e6).round()));
    assert_eq!((actual, actual_fit.points, lengths[0]), (expected, expected_fit.points, lengths[1]), "{file:?}");
}

#[test]
fn equivalent_file_formats_give_same_terrain() {
    let utf16: Vec<u8> =
        "\u{feff}x\theight\r\n0\t0.5\r\n5\t2\r\n10\t1.25".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [&[u8]; _] = [
        b"0.5\n2\n1.25",
        b"0.5,2,1.25\n",
        b"0,5;2;1,25\n",
        b"Hill 3\n\n0.5\n2\n1.25\n",
        b"# Hill 3\n0.5\n2\n1.25\n",
        b"Elevation\n0,0.5\n5,2\n10,1.25\n",
        b"Height (m)\n0.5\n2\n1.25\n",
        b"height\n0,5\n2\n1,25\n",
        b"\xef\xbb\xbfx,height\r\n\r\n0,0.5\r\n5,2\r\n10,1.25\r\n,\r\n",
        b"0;0,5\n5;2\n10;1,25\n",
        b"0 0.5\n5 2\n10 1.25\n",
        b"H\xf6henprofil 2026;\n\n0;0,5\n5;2\n10;1,25\n",
        b"Rows,3\nHeight (m),note,X\nm,,m\n\"0,5\",start,0\n2,,5\n\"1,25\",end,10\n",
        b",height\n0,0.5\n1,2.0\n2,1.25\n",
        b",0\n0,0.5\n1,2.0\n2,1.25\n",
        b",0,1\n0,0.0,0.5\n1,5.0,2.0\n2,10.0,1.25\n",
        b"2026\nHeight profile of the hill\n# x (m)  height (m)\n 0  0.500\n 5  2.000\n10  1.250\n",
        b"[0.5, 2, 1.25]",
        b"[[1, 0.5], [2, 2], [3, 1.25]]",
        br#"{"points": [{"x": 0, "height": 0.5}, {"x": 5, "y": 2}, {"x": 10, "height": "1.25"}]}"#,
        br#"{"x": [0, 5, 10], "heights": [0.5, 2, 1.25]}"#,
        &utf16,
    ];
    for file in files {
        let heights = read_heights(file).unwrap_or_else(|error| panic!("{}: {error}", file.escape_ascii()));
        let expected = |point: usize| (0.5 + 3.0 * point as f64 / 199.0).min(2.75 - 1.5 * point as f64 / 199.0);
        assert!((0..200).all(|point| (heights[point] - expected(point)).abs() < 1e-6), "{}", file.escape_ascii());
    }
}

#[test]
fn integers_and_minus_signs_are_parsed_correctly() {
    let assert_same = |file: &str, json: &str| assert_reads_as(file, [None; 2], json);
    assert_same("0,0\n10,2\n20,1\n", "[[0, 0], [10, 2], [20, 1]]");
    assert_same("0, 0\n1, 2\n30, 1\n", "[[0, 0], [1, 2], [30, 1]]");
    assert_same("−0.5\n1\n0\n", "[-0.5, 1, 0]");
    assert_same("0\n1.0\n1.125\n", "[0, 1, 1.125]");
    assert_same("0,1,2, 3,4,5", "[0, 1, 2, 3, 4, 5]");
    assert_same(&format!("0\n{}", "0.5\n".repeat(199)), &format!("[0{}]", ",0.5".repeat(199)));
}

#[test]
fn columns_are_matched_by_full_name_and_units_are_converted() {
    for (file, expected) in [
        ("Height profile of the hill\n0,0\n30,1\n60,2\n90,5\n", "[[0, 0], [30, 1], [60, 2], [90, 5]]"),
        ("ele,distance\n0,0\n1.5,30\n", "[[0, 0], [30, 1.5]]"),
        ("id,dist,elevation\n1,0,0\n2,1,5\n3,90,0\n", "[[0, 0], [1, 5], [90, 0]]"),
        (r#"{"dist": [0, 1, 90], "height": [0, 5, 0]}"#, "[[0, 0], [1, 5], [90, 0]]"),
        ("distance,Elevation gain,Elevation\n0,0,3\n30,2,5\n60,2,1\n90,5,4\n", "[[0, 3], [30, 5], [60, 1], [90, 4]]"),
        ("X,Y,distance,elevation\n1000,5000,0,200\n1001,5010,10,201\n1000,5080,80,202\n", "[[0, 0], [10, 1], [80, 2]]"),
        ("x (cm),height (cm)\n0,0\n3000,20\n", "[[0, 0], [30, 0.2]]"),
        ("distance (ft),elevation (ft)\n0,0\n100,10\n", "[[0, 0], [30.48, 3.048]]"),
        ("DISTANCE_KM;Altitude [mm]\n0;0\n0,05;500\n", "[[0, 0], [50, 0.5]]"),
        ("x,height in cm\nkm,\n0,0\n1,20\n", "[[0, 0], [1000, 0.2]]"),
        ("x,Elevation (m a.s.l.)\n0,100\n10,102.125\n", "[[0, 0], [10, 2.125]]"),
        ("Trail of 5 km, in feet\nx,height-ft,unit\n0,0,ft\n1,10,ft\n", "[[0, 0], [1, 3.048]]"),
        ("y,x\n1,0\n2,5\n", "[[0, 1], [5, 2]]"),
        ("note,height\nstart,1\nend,2\n", "[1, 2]"),
        (r#"[{"x/cm": 0, "Z (ft)": 0}, {"x/cm": 100, "Z (ft)": 10}]"#, "[[0, 0], [1, 3.048]]"),
    ] {
        assert_reads_as(file, [None; 2], expected);
    }
}

#[test]
fn ambiguous_header_is_rejected_and_resolved_by_flags() {
    for (file, columns) in [
        ("X,Y,Distance,Terrain Elevation\n9,50,0,1\n7,53,5,2\n", [None, Some("terrain elevation")]),
        ("x,y,z\n0,50,1\n5,53,2\n", [Some("x"), None]),
        ("id,along,elevation\n1,0,1\n2,5,2\n", [Some("2"), None]),
        ("x,height,elevation\n0,1,9\n5,2,9\n", [None, Some("height")]),
        ("Strecke;Höhe (m)\n0;1\n5;2\n", [Some("strecke"), Some("HÖHE")]),
        ("station,x,height\n1,0,1\n2,5,2\n", [Some("x"), None]),
        ("x,northing,height\n0,7,1\n5,9,2\n", [Some("x"), None]),
        (",height\n0,1\n5,2\n", [Some("1"), None]),
        (r#"{"x": [0, 5], "points": [1, 2]}"#, [Some("1"), Some("2")]),
        ("7,1,0\n8,2,5\n", [Some("3"), Some("2")]),
        (r#"{"s": [0, 5], "height": [1, 2]}"#, [Some("s"), None]),
        (r#"[{"s": 0, "height": 1}, {"s": 5, "height": 2}]"#, [Some("s"), None]),
    ] {
        let error = read_heights(file.as_bytes()).expect_err(file);
        assert!(error.contains("columns are [") && error.contains("--x-column and --height-column"), "{error}");
        assert_reads_as(file, columns, "[[0, 1], [5, 2]]");
    }
    for name in ["elevation_in", "Elevation (ft) NAVD88"] {
        let error = read_profile(format!("{name}\n1\n2\n").as_bytes(), [None, Some("1")]).unwrap_err();
        assert!(error.contains("states the unit"), "{error}");
    }
    let r_vector = "\"\",\"x\"\n\"1\",0\n\"2\",1.5\n\"3\",2\n";
    assert!(read_heights(r_vector.as_bytes()).is_err());
    assert_reads_as(r_vector, [None, Some("x")], "[0, 1.5, 2]");
}

#[cfg(target_os = "linux")]
#[test]
fn memory_use_is_proportional_to_file_size() {
    // An eighth of the largest file, with 256 MB of address space for the program and 96 MB for the file.
    let (env, count) = (super::TestEnvironment::new(), 2 << 20);
    for file in ["1\n".repeat(count), "1,".repeat(count), format!("[{}1]", "1,".repeat(count - 1))] {
        env.write("terrain", file);
        let output = env.run_script("ulimit -v 360000; ambler adapt missing --terrain terrain");
        assert!(output.stderr.contains(&format!("Read {count} points")), "{}", output.stderr);
    }
}

#[test]
fn ambiguous_or_invalid_terrain_is_rejected_with_reason() {
    for (file, message) in [
        ("", "as CSV or plain JSON, found 0"),
        ("n/a\n1\n2\n", "line 1: no column has a name"),
        ("NaN\n1\n2\n", "line 1: no column has a name"),
        ("height\nNaN\n1\n2\n", "line 2: expected a number"),
        ("height\n#DIV/0!\n1\n2\n", "line 2: expected a number"),
        ("height\nm\nabout 0.5\n1\n2\n", "line 3: expected a number"),
        ("x\n1\n2\n", "line 1: no column has a name"),
        ("0,5\n0,75\n1,25\n", "decimal commas or divide x from height"),
        ("0\n0,5\n1,25\n", "decimal commas or divide x from height"),
        ("0,5\n1,5\n2,25\n4,5\n", "decimal commas or divide x from height"),
        ("0,00\n12,20\n30,05\n", "decimal commas or divide x from height"),
        ("0,5, 1,5, 2,25, 4", "may be a decimal mark"),
        ("[0,5, 1,5]", "may be a decimal mark"),
        ("height\n998\n\"1,002\"\n", "line 3: it is unclear whether 1,002 has a decimal mark"),
        ("998\n1.002\n", "line 2: it is unclear whether 1.002 has a decimal mark"),
        (&format!("0\n{}", "0.5\n".repeat(200)), "line 1: it is unclear whether this is a point or pandas'"),
        (&format!("0,1\n{}", "1.0,0.5\n".repeat(30)), "line 1: it is unclear whether this is a point or pandas'"),
        ("O.5\n1.5\n2\n", "line 1: no column has a name"),
        ("x,height\n0m,0m\n1,1.5\n2,2\n", "line 2: expected a number"),
        ("x,height\n0,0,5\n1,1,5\n", "line 2: expected 2 cells, found 3"),
        ("x,height\n0,n/a\n\n1,2\n", "line 2: expected a number"),
        ("x,height\n0,1\n\n1,nan\n", "line 4: expected a number"),
        ("x;height\n0;0.5\n1,200;1\n", "line 3: it is unclear whether 1,200 has a decimal mark"),
        ("x,height\n0,1\n5,2\n3,1\n", "line 4: expected x to rise from point to point, found 3 after 5"),
        ("1,2,3\n4,5,6\n", r#"the columns are ["", "", ""]"#),
        ("about 0\n0.5\n1.25\n", "line 1: no column has a name"),
        ("height\n0\n1\n2\nheight\n5\n", "line 5: expected a number"),
        ("0\n1\nheight\n5\n6\n", "line 3: expected a number"),
        ("name,x,height\na,0,1\nb,5,2\nTotal,5,3\n", "line 4: expected a point, found a row labelled"),
        (",0\n10,1.5\n20,2\n", "line 1: expected a number"),
        ("x,height\n500,1\n\"1,500\",2\n", "line 3: it is unclear whether 1,500"),
        ("height\n1\n\"\"\n2\n", "line 3: expected a number"),
        ("x,height\n0,\"1,200\"\n10,\"1,210\"\n", "line 2: it is unclear whether 1,200"),
        ("Elevation\n0,0\n30,1\n60,2\n", "decimal commas or divide x from height"),
        ("100,5\n120,5\n150,2\n", "decimal commas or divide x from height"),
        ("distance,elevation\n0,410\n20,411\n40,-32768\n", "line 4: the height -32768 is a marker for missing data"),
        ("[410, -9999.0, 411]", "item 2: the height -9999 is a marker"),
        ("x (yd),height\n0,1\n5,2\n", "line 1: expected one unit of m, cm, mm, km and ft"),
        ("x,height (cm)\nm,m\n0,1\n5,2\n", "line 2: expected one unit"),
        ("x,height\nm,inches\n0,1\n5,2\n", "line 2: expected one unit"),
        (r#"{"unit": "cm", "heights": [0, 20]}"#, "states the unit"),
        ("x,height\n0,1\n10,2\n\nstat,x,height\nmin,0,1\nmax,10,2\n", "line 5: expected 2 cells"),
        ("x,height,note\n0,1,a\n10,2,\"big rock\n20,3,b\n", "line 3: a quote opens a cell"),
        ("Elevation (ft)\n0\t15\n10\t17\n", r#"line 1: "elevation (ft)" states the unit "ft""#),
        ("Ground level (cm)\n\n10\n20\n", "states the unit"),
        ("x,height,unit\n0,10,m\n1,20,cm\n", "line 3: \"cm\" states the unit"),
        (r#"[{"height": 10, "unit": "in"}, {"height": 20}]"#, "states the unit"),
        ("[0, null, 1]", "item 2: expected a number"),
        ("[[0, 1], 2]", "item 2: expected an x in all points or in none"),
        ("[1e300, 0]", "item 1: expected a number"),
    ] {
        let error = read_heights(file.as_bytes()).expect_err(file);
        assert!(error.contains(message), "{file:?}: {error}");
    }
}
