//! The `runtime:` functions read the resources folder, and nothing else.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::Arc;

use millrace_record::Record;
use millrace_record::expression::{Environment, Facts};

use crate::text;

#[test]
fn resources_are_read_from_their_folder_alone() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("resources");
    fs::create_dir_all(folder.join("keys")).unwrap();
    fs::write(scratch.path().join("beside"), "not a resource").unwrap();
    symlink("../beside", folder.join("out")).unwrap();
    symlink("keys/private", folder.join("link")).unwrap();
    fs::write(folder.join("runtime.properties"), b"city = Malm\xf6\nindirect=${env(\"HOME\")}").unwrap();
    for (name, mode) in [("keys/private", 0o600), ("shared", 0o640)] {
        fs::write(folder.join(name), " tea\n").unwrap();
        fs::set_permissions(folder.join(name), Permissions::from_mode(mode)).unwrap();
    }
    let facts = Arc::new(Facts { resources_dir: Some(folder.clone()), ..Facts::default() });
    let call = |call: &str, lenient| {
        let environment = Environment { facts: facts.clone(), lenient, ..Environment::default() };
        text(&format!("${{runtime:{call}}}"), &environment, &Record::new(1))
    };

    for (asked, expected) in [
        ("conf('city')", "Malmö"),
        ("loadResource('keys/private', true)", "tea"),
        ("loadResource('/link', true)", "tea"),
        ("loadResourceRaw('shared', false)", " tea\n"),
        ("resourcesDirPath()", folder.to_str().unwrap()),
    ] {
        assert_eq!(call(asked, false).as_deref(), Ok(expected), "{asked}");
    }
    for (asked, advice) in [
        ("conf('town')", "runtime.properties"),
        ("conf('indirect')", "the value itself"),
        ("loadResource('shared', true)", "chmod 600"),
        ("loadResource('../beside', false)", "outside"),
        ("loadResource('../absent', false)", "outside"),
        ("loadResource('out', false)", "outside"),
    ] {
        for lenient in [false, true] {
            assert!(call(asked, lenient).unwrap_err().contains(advice), "{asked}");
        }
    }
    assert!(call("loadResource('absent', false)", false).unwrap_err().contains("Put the file in"));
    assert_eq!(call("loadResource('absent', false) == null", true).as_deref(), Ok("true"));
    assert!(text("${runtime:loadResource('Cargo.toml', false)}", &Environment::default(), &Record::new(1)).is_err());
}
