//! What each crate must not know, as `docs/architecture.md` lists it.

use std::fs;
use std::path::Path;

const CONNECTOR: &[&str] = &["connect", "formats-binary", "model", "protocol", "record", "stage", "stages-*"];

/// A folder, the crates of ours that it may use, and libraries that it may not.
const LAYERS: &[(&str, &[&str], &[&str])] = &[
    ("model", &[], &["tokio", "axum", "reqwest", "sea-orm"]),
    ("protocol", &["model"], &["tokio", "axum", "reqwest", "sea-orm"]),
    ("telemetry", &["protocol"], &["tokio", "axum", "reqwest", "sea-orm"]),
    ("app", &["model", "protocol"], &["sea-orm"]),
    ("frontend", &["app"], &["sea-orm"]),
    ("server/site", &[], &["sea-orm"]),
    ("server", &["model", "protocol", "telemetry"], &[]),
    ("engine/record", &["model"], &["tokio"]),
    ("engine/formats-binary", &["record"], &["tokio"]),
    ("engine/stage-derive", &[], &[]),
    ("engine/stage", &["model", "record", "stage-derive"], &[]),
    ("engine/stages-basic", &["formats-binary", "model", "record", "stage"], &[]),
    ("engine/connect", &["stage"], &[]),
    ("engine/stages-capture", CONNECTOR, &["sea-orm"]),
    ("engine/stages-database", CONNECTOR, &["sea-orm"]),
    ("engine/stages-http", CONNECTOR, &["sea-orm"]),
    ("engine/stages-kafka", CONNECTOR, &["sea-orm"]),
    ("engine/stages-script", CONNECTOR, &["sea-orm"]),
    ("engine/stages-search", CONNECTOR, &["sea-orm"]),
    ("engine/stages-services", CONNECTOR, &["sea-orm"]),
    ("engine/stages-snowflake", CONNECTOR, &["sea-orm"]),
    ("engine/stages-stores", CONNECTOR, &["sea-orm"]),
    ("engine/sql", CONNECTOR, &["sea-orm"]),
    ("engine/libraries", &["model", "protocol", "stage"], &["tokio", "axum", "reqwest"]),
    ("engine/import", &["model", "stage"], &[]),
    ("engine/runtime", &["model", "protocol", "record", "stage"], &["axum", "reqwest"]),
    ("engine/node", &["import", "libraries", "model", "protocol", "runtime", "telemetry"], &["sea-orm"]),
    ("agent", &["protocol"], &["sea-orm", "sqlx"]),
    (
        "cli",
        &[
            "agent",
            "import",
            "libraries",
            "model",
            "node",
            "protocol",
            "runtime",
            "server",
            "site",
            "sql",
            "stage",
            "stages-*",
        ],
        &["sea-orm"],
    ),
];

#[test]
fn dependencies_point_one_way() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for (folder, ours, forbidden) in LAYERS {
        let manifest = fs::read_to_string(root.join(folder).join("Cargo.toml")).unwrap();
        let section = manifest.lines().skip_while(|line| *line != "[dependencies]").skip(1);
        let names: Vec<_> = section
            .take_while(|line| !line.starts_with('['))
            .filter_map(|line| line.split(['.', ' ']).next())
            .collect();
        assert!(!names.is_empty(), "{folder} lists no dependencies");
        for name in names {
            let is_ours =
                |own: &str| ours.iter().any(|it| *it == if own.starts_with("stages-") { "stages-*" } else { own });
            let is_allowed = name.strip_prefix("millrace-").map_or(!forbidden.contains(&name), is_ours);
            assert!(is_allowed, "{folder} must not depend on {name}");
        }
    }
}
