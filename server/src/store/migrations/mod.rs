//! One history of the schema for all three databases. A migration that has been released is never edited.

mod m0001_foundations;
mod table;

use sea_orm::{ConnectionTrait, DatabaseConnection, DbBackend, TransactionTrait};
use sea_orm_migration::{MigrationTrait, MigratorTrait};

use crate::StartError;

const POSTGRES_LOCK: &str = "SELECT pg_advisory_xact_lock(hashtext('millrace migrations'))";

struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![Box::new(m0001_foundations::Migration)]
    }
}

/// Applies those that are pending. `place` names the database in an error.
pub async fn apply(database: &DatabaseConnection, place: String) -> Result<(), StartError> {
    let failed = |cause: sea_orm::DbErr| StartError::Migrate { place: place.clone(), cause: cause.to_string() };
    // Hubs that start together take turns. The lock ends when this is dropped.
    let _lock = match database.get_database_backend() {
        DbBackend::Postgres => {
            let lock = database.begin().await.map_err(failed)?;
            lock.execute_unprepared(POSTGRES_LOCK).await.map_err(failed)?;
            Some(lock)
        }
        _ => None,
    };
    let applied = Migrator::get_migration_models(database).await.map_err(failed)?;
    if applied.len() > Migrator::migrations().len() {
        return Err(StartError::NewerSchema { place });
    }
    Migrator::up(database, None).await.map_err(failed)
}
