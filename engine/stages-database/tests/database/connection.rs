//! Logging in, listing tables, and keeping SQLite within bounds.

use millrace_stage::{Bounds, Context, Form, json};
use millrace_stages_database::{Database, Tls};
use millrace_trials::{records, service};

use crate::place::settings;
use crate::{Dialect, Place, REGISTRY, drain, record, values, write};

on_each!(each_listed_table_can_be_read_whatever_its_name);

#[test]
fn urls_are_read_in_each_spelling_and_none_reaches_the_engines_sockets() {
    let context = Context::default();
    let login = |url: &str| Database::from_settings(&settings(json!({"url": url})), &context)?.login(&context);
    for (url, dialect, port, database, tls) in [
        (" jdbc:postgresql://[::1]:6432/my%20db?user=ann&ssl=true", Dialect::Postgres, 6432, "my db", Tls::VerifyFull),
        ("postgres://ann:p%40ss@db.test", Dialect::Postgres, 5432, "ann", Tls::Prefer),
        ("jdbc:mysql://db.test/x?user=ann&useSSL=false&autoReconnect=true", Dialect::MySql, 3306, "x", Tls::Disable),
        ("mariadb://ann@db.test:1?sslMode=VERIFY_IDENTITY", Dialect::MySql, 1, "", Tls::VerifyFull),
        ("jdbc:sqlite:data/my.db", Dialect::Sqlite, 0, "data/my.db", Tls::Prefer),
    ] {
        let login = login(url).unwrap();
        assert_eq!((login.dialect, login.port, login.database.as_str(), login.tls), (dialect, port, database, tls));
    }
    for url in
        ["db.test", "postgres:///x", "postgres://%2Fa/x", "mysql://h/x?socket=a", "sqlite::memory:", "sqlite:a?vfs=b"]
    {
        assert_eq!(login(url).err().unwrap().field, "url", "{url}");
    }
    assert_eq!(login("jdbc:oracle:thin:@db.test").err().unwrap().message, "The JDBC dialect oracle");
}

#[test]
fn a_test_tells_what_answered_or_which_setting_is_at_fault() {
    let (mut postgres, mariadb) = (Place::new(Dialect::Postgres), Place::new(Dialect::MySql));
    let user = postgres.name.clone();
    postgres.run(&format!("CREATE ROLE {user} LOGIN PASSWORD 'p@ss word' IN ROLE with_password"));
    mariadb.run(&format!("GRANT SELECT ON {}.* TO {user}@'127.0.0.1' IDENTIFIED BY 'p@ss word'", mariadb.name));
    let file = postgres.folder.path().join("password");
    std::fs::write(&file, "p@ss word\n").unwrap();
    postgres.context.credentials = [format!("db=file:{}", file.display()).parse().unwrap()].into_iter().collect();
    let test = |url: &str, user: &str, password: &str| {
        let given = settings(json!({"url": url, "user": user, "password": password}));
        (REGISTRY.connection("database").unwrap().test)(&given, &postgres.context)
    };
    let (url, listed) = (format!("jdbc:{}", service("postgres")), "${credential:get('any', 'all', 'db')}");
    assert!(test(&url, &user, listed).unwrap().starts_with("PostgreSQL 1"));
    assert!(test(&mariadb.url, &user, "p@ss word").unwrap().starts_with("MariaDB 1"));
    assert!(test(&Place::new(Dialect::Sqlite).url, "", "").unwrap().starts_with("SQLite 3"));
    for (url, user, password, field, part) in [
        (url.as_str(), user.as_str(), "wrong", "password", "password authentication failed"),
        (&url, "nobody", "", "user", "does not exist"),
        (&url, listed, "", "user", "works only as the whole of a password"),
        (&url, &user, "${credential:get('', '', 'PATH')}", "password", "lists no such credential"),
        (&format!("{url}?sslmode=require"), &user, "", "url", "TLS"),
        (&mariadb.url, &user, "wrong", "password", "Access denied"),
        (&format!("sqlite:{}.db", file.display()), "", "", "url", "unable to open"),
    ] {
        let error = test(url, user, password).unwrap_err();
        assert!(error.field == field && error.message.contains(part), "{error}");
    }
}

fn each_listed_table_can_be_read_whatever_its_name(place: Place) {
    let odd = place.dialect.name("a\"`${b}.%");
    place.run(&format!("CREATE TABLE {odd} AS SELECT 1 AS id; CREATE VIEW v AS SELECT 2 AS id"));
    let entry = REGISTRY.connection("database").unwrap();
    let mut items = (entry.contents)(&settings(json!({"url": place.url})), 50_000, &place.context).unwrap();
    assert!(items.iter().all(|item| !["pg_catalog", "mysql"].contains(&item[0].as_str())));
    items.retain(|item| item.len() == 1 || item[0] == place.name);
    let read = |item: &Vec<String>| {
        let reader = (entry.reader)(item);
        values(&drain(&mut *place.origin(&reader.stage_type, reader.settings.into(), None)).lanes[0])
    };
    assert_eq!(items.iter().flat_map(read).collect::<Vec<_>>(), [json!({"id": 1}), json!({"id": 2})]);
}

#[test]
fn each_session_has_the_isolation_and_runs_the_init_query() {
    let query = "SELECT current_setting('transaction_isolation') AS level, current_setting('my.mark') AS mark";
    let settings = json!({"query": query, "isolation": "serializable", "init_query": "SET my.mark = 'set'"});
    let output = drain(&mut *Place::new(Dialect::Postgres).query(settings, None));
    assert_eq!(values(&output.lanes[0]), [json!({"level": "serializable", "mark": "set"})]);
}

#[test]
fn sqlite_opens_no_file_out_of_bounds() {
    let mut place = Place::with(Dialect::Sqlite, "CREATE TABLE t (id int)");
    let outside = tempfile::tempdir().unwrap();
    let other = outside.path().join("other.db").display().to_string();
    place.context.bounds = Bounds::new(place.folder.path(), &[place.folder.path().to_owned()], &[]).unwrap();
    std::os::unix::fs::symlink(&other, place.folder.path().join("link.db")).unwrap();
    for file in [other.clone(), place.folder.path().join("link.db").display().to_string()] {
        let settings = json!({"url": format!("sqlite:{file}"), "table": "t", "create_tables": true});
        assert_eq!(place.fault("database_producer", settings), "url out_of_bounds");
    }
    let statements = [
        format!("ATTACH '{other}' AS other"),
        format!("SELECT 1; /* ; */ attach database '{other}' AS other"),
        format!("VACUUM INTO '{other}'"),
        format!("VACUUM main INTO'{other}'"),
        format!("\u{feff}ATTACH '{other}' AS other"),
        format!("SELECT $a('); ATTACH \"{other}\" AS other; --')"),
        format!("PRAGMA temp_store_directory = '{}'", outside.path().display()),
    ];
    let trusting = json!({"queries": ["${record:value('/sql')}"], "values_are_sql": true, "commit": "each_query"});
    let mut executor = place.destination("database_executor", trusting);
    for sql in &statements {
        assert_eq!(place.fault("database_executor", json!({"queries": [sql]})), "queries[0] bad_value");
        assert_eq!(
            place.fault("database_query", json!({"query": "SELECT 1", "init_query": sql})),
            "init_query bad_value"
        );
        let offset = json!({"query": "SELECT ${OFFSET}", "initial_offset": format!("1; {sql}")});
        assert_eq!(place.fault("database_query", offset), "initial_offset bad_value");
        let condition = json!({"tables": [{"condition": format!("1); {sql}")}]});
        assert_eq!(place.fault("database_tables", condition), "tables[0].condition bad_value");
        assert_eq!(write(&mut *executor, vec![record(json!({"sql": sql}))]), ["QUERY_EXECUTOR_001"]);
    }
    assert_eq!(std::fs::read_dir(outside.path()).unwrap().count(), 0);
    let harmless = records(r#"{"sql": "INSERT INTO t VALUES (length('; ATTACH'))"} {"sql": "VACUUM"}"#);
    assert_eq!((write(&mut *executor, harmless), place.numbers("SELECT id FROM t")), (vec![], vec![8]));
}
