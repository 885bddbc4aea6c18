//! The schema. Migrations are only ever added, at the end.

use tokio_postgres::{Client, GenericClient};

const STEPS: &[&str] = &[include_str!("migrations/record.sql")];
/// The key of the advisory lock under which servers take turns to migrate: "tandem" in ASCII.
const MIGRATING: i64 = 0x7461_6e64_656d;

/// The database is one that this release must not write to, so trying again is of no use.
#[derive(Debug, thiserror::Error)]
#[error("the database cannot be used, and was left as it is: {0}")]
pub struct Unusable(String);

/// Gives the number of migrations that a database has had, unless it is [`Unusable`]. It changes nothing.
pub async fn check_schema(client: &(impl GenericClient + Sync)) -> anyhow::Result<usize> {
    // An extension's tables make it nobody else's, nor do the lease's, which come before the first migration.
    let select = "SELECT current_setting('server_encoding'), current_schema()::text, ARRAY(
        SELECT relname::text FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
        WHERE nspname = current_schema() AND relkind IN ('r', 'p') AND relname NOT IN ('server_lease', 'server_homes')
        AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_class.oid AND deptype = 'e') ORDER BY relname)";
    let found = client.query_one(select, &[]).await?;
    let (encoding, schema, tables): (String, Option<String>, Vec<String>) = (found.get(0), found.get(1), found.get(2));
    let refuse = |why: String| Err(Unusable(why).into());
    if encoding != "UTF8" {
        return refuse(format!("its encoding is {encoding}. Make one with `createdb -E UTF8 -T template0`"));
    }
    let Some(schema) = schema else {
        return refuse("no schema of its `search_path` exists. Make one with `CREATE SCHEMA`".into());
    };
    if !tables.iter().any(|table| table == "tandem_schema") {
        let Some(table) = tables.first() else { return Ok(0) };
        return refuse(format!("{schema}.{table} is another program's table. Give Tandem a database of its own"));
    }
    let version: i32 = client.query_one("SELECT version FROM tandem_schema", &[]).await?.try_get(0)?;
    if version as usize > STEPS.len() {
        return refuse("a newer Tandem wrote it, so upgrade this one".into());
    }
    Ok(version as usize)
}

/// Brings the schema up to date in one transaction.
pub async fn migrate(client: &mut Client) -> anyhow::Result<()> {
    let transaction = client.transaction().await?;
    // A server that freezes here must not keep the next from migrating.
    transaction.batch_execute("SET LOCAL idle_in_transaction_session_timeout = '10s'").await?;
    transaction.execute("SELECT pg_advisory_xact_lock($1)", &[&MIGRATING]).await?;
    let version = check_schema(&transaction).await?;
    if version == 0 {
        let create = "CREATE TABLE tandem_schema (version integer PRIMARY KEY); INSERT INTO tandem_schema VALUES (0)";
        transaction.batch_execute(create).await?;
    }
    for step in &STEPS[version..] {
        transaction.batch_execute(step).await?;
        transaction.batch_execute("UPDATE tandem_schema SET version = version + 1").await?;
    }
    Ok(transaction.commit().await?)
}
