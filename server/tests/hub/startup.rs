//! Opening a hub: its files, its first start, and its reasons for refusing.

use std::fs;

use millrace_protocol::{Engine, User};
use millrace_server::HubConfig;

use crate::harness::{Backend, ScriptedEngine, World, on_every_database, open, profile, uploading};

on_every_database!(a_migration_that_was_cut_short_runs_again, the_local_engine_keeps_its_token_until_it_is_removed);

async fn refusal(config: HubConfig) -> String {
    open(config).await.err().expect("the hub should have refused to start").to_string()
}

async fn a_migration_that_was_cut_short_runs_again(world: World) {
    world.database.execute("DELETE FROM seaql_migrations").await;
    world.database.execute("DROP TABLE job_marks").await;
    let world = world.restart().await;
    assert!(world.database.column("job_marks", "job_id").await.is_empty());
    assert_eq!(world.database.column("organizations", "name").await.len(), 1);

    world.database.execute("INSERT INTO seaql_migrations (version, applied_at) VALUES ('m9999_future', 0)").await;
    assert!(refusal(world.config.clone()).await.contains("newer Millrace"));
}

async fn the_local_engine_keeps_its_token_until_it_is_removed(world: World) {
    let token = world.hub.local_engine_token().await.unwrap();
    let id = ScriptedEngine::connect(&world.admin, &token, profile("local", &[])).await.unwrap().welcome.engine;
    let world = world.restart().await;
    assert_eq!(world.hub.local_engine_token().await.unwrap(), token);

    world.admin.delete(&format!("/engines/{id}")).await.done();
    let token = world.hub.local_engine_token().await.unwrap();
    ScriptedEngine::connect(&world.admin, &token, profile("local", &[])).await.unwrap();
    assert_eq!(world.admin.get("/engines").await.ok::<Vec<Engine>>().len(), 1);
}

#[cfg(unix)]
#[tokio::test]
async fn only_its_owner_can_read_the_data_folder() {
    use std::os::unix::fs::PermissionsExt;

    let world = World::new().await;
    world.hub.local_engine_token().await.unwrap();
    for name in ["admin.token", "engine.token", "hub.key", "hub.db", "hub.db-wal"] {
        assert_eq!(
            fs::metadata(world.config.data_dir.join(name)).unwrap().permissions().mode() & 0o777,
            0o600,
            "{name}"
        );
    }
}

#[tokio::test]
async fn a_lost_token_file_is_made_anew_for_the_same_administrator() {
    let world = World::new().await;
    let before: User = world.admin.get("/session").await.ok();
    fs::remove_file(world.config.data_dir.join("admin.token")).unwrap();
    assert_eq!(world.restart().await.admin.get("/session").await.ok::<User>(), before);
}

#[tokio::test]
async fn secrets_need_the_key_that_sealed_them() {
    let (world, other) = (World::new().await, World::new().await);
    world.admin.import(&uploading("t0p/s3cret+x")).await;
    let key = world.config.data_dir.join("hub.key");
    let original = fs::read(&key).unwrap();

    fs::remove_file(&key).unwrap();
    assert!(refusal(world.config.clone()).await.contains("copy hub.key there"));
    assert!(!key.exists(), "a new key would get in the way of restoring the old one");
    fs::copy(other.config.data_dir.join("hub.key"), &key).unwrap();
    assert!(refusal(world.config.clone()).await.contains("copy hub.key there"));
    fs::write(&key, "not a key").unwrap();
    assert!(refusal(world.config.clone()).await.contains("is damaged"));
    fs::write(&key, original).unwrap();
    assert!(open(world.config.clone()).await.is_ok());
}

#[tokio::test]
async fn a_bad_configuration_is_refused_with_its_cause() {
    let world = World::new().await;
    let config = || world.config.clone();
    let file = config().data_dir.join("admin.token");
    assert!(refusal(HubConfig { data_dir: file.clone(), ..config() }).await.contains("choose a data folder"));
    assert!(refusal(HubConfig { origins: vec!["hub.test/x".into()], ..config() }).await.contains("public address"));
    assert!(refusal(HubConfig { database: Some("hub.db".into()), ..config() }).await.contains("not understood"));
    let not_a_database = Some(format!("sqlite://{}", file.display()));
    assert!(refusal(HubConfig { database: not_a_database, ..config() }).await.contains("not a database"));
}

#[tokio::test]
async fn a_failed_login_to_the_database_does_not_show_the_password() {
    for backend in [Backend::Postgres, Backend::Mariadb] {
        let world = World::on(backend).await;
        let mut url = url::Url::parse(world.config.database.as_ref().unwrap()).unwrap();
        url.set_username("nobody").unwrap();
        url.set_password(Some("t0p/s3cret+x")).unwrap();
        let message = refusal(HubConfig { database: Some(url.into()), ..world.config.clone() }).await;
        assert!(message.contains("cannot open the database") && message.contains("nobody"), "{message}");
        assert!(!message.contains("s3cret"), "{message}");
    }
}
