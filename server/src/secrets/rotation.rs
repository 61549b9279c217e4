//! Opening the hub's keys, and replacing them.

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};

use super::entities::secret::{self, Column};
use super::vault::context;
use crate::data_dir::DataDir;
use crate::error::{Error, Result};
use crate::keys::Keys;
use crate::store::Store;
use crate::{StartError, peers};

const AT_A_TIME: u64 = 500;

/// With `rotate`, they are new ones. A rotation that was cut short is finished either way.
pub async fn open_keys(store: &Store, data_dir: &DataDir, rotate: bool) -> Result<Keys, StartError> {
    let of_secrets = secret::Entity::find().select_only().column(Column::KeyId).distinct().into_tuple();
    let of_secrets: Vec<String> = of_secrets.all(store.read_unscoped()).await.map_err(Error::from)?;
    let of_peers = peers::keys_in_use(store).await?;
    let in_use = [of_secrets, of_peers.clone()].concat();
    let mut opened = Keys::open(data_dir, &in_use)?;
    if rotate {
        if !of_peers.is_empty() {
            return Err(StartError::RotationInCompany);
        }
        Keys::begin_rotation(data_dir)?;
        opened = Keys::open(data_dir, &in_use)?;
    }
    let (keys, Some(former)) = opened else { return Ok(opened.0) };
    let secrets = reseal(store, &former, &keys).await?;
    let kept = former.retire(data_dir)?;
    tracing::warn!(secrets, kept = %kept.display(), "the key is rotated; keep the former one with the older backups");
    Ok(keys)
}

/// Tells how many there were.
async fn reseal(store: &Store, former: &Keys, keys: &Keys) -> Result<usize> {
    let mut count = 0;
    loop {
        let rows = secret::Entity::find().filter(Column::KeyId.eq(&former.id)).limit(AT_A_TIME);
        let rows = rows.all(store.read_unscoped()).await?;
        if rows.is_empty() {
            return Ok(count);
        }
        count += rows.len();
        for row in rows {
            let context = context(&row.organization_id, &row.id, &row.address);
            let damaged = || Error::internal(format!("the secret {} does not open with its key", row.id));
            let sealed = keys.seal(&former.unseal(&row.sealed, &context).ok_or_else(damaged)?, &context)?;
            let update = secret::Entity::update_many().filter(Column::Id.eq(&row.id));
            let update =
                update.col_expr(Column::Sealed, Expr::value(sealed)).col_expr(Column::KeyId, Expr::value(&keys.id));
            update.exec(store.write_unscoped()).await?;
        }
    }
}
