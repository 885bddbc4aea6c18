use super::Postgres;
use crate::store::git::{GitChange, GitContents, GitFile, GitRows};
use crate::{ApiError, ApiResult};

const CHUNKS_PER_DELETION: i64 = 16;

impl GitRows for Postgres {
    fn git_contents(&self, canvas: &str) -> ApiResult<GitContents> {
        let (session, mut contents) = (self.readers.lend()?, GitContents::default());
        for row in
            session.query("SELECT id, name, bytes, sha256, in_use FROM git_files WHERE canvas = $1", &[&canvas])?
        {
            let (id, name, bytes, sha256) = (row.try_get(0)?, row.try_get(1)?, row.try_get(2)?, row.try_get(3)?);
            match row.try_get(4)? {
                true => contents.files.push(GitFile { id, name, bytes, sha256 }),
                false => contents.unused.push(id),
            }
        }
        for row in session.query("SELECT name, target FROM git_refs WHERE canvas = $1", &[&canvas])? {
            contents.refs.insert(row.try_get(0)?, row.try_get(1)?);
        }
        Ok(contents)
    }

    fn git_chunk(&self, file: i64, number: i64) -> ApiResult<Option<Vec<u8>>> {
        self.readers.lend()?.value("SELECT data FROM git_chunks WHERE file = $1 AND number = $2", &[&file, &number])
    }

    fn stage_git_chunk(&self, canvas: &str, file: &GitFile, number: i64, chunk: &[u8]) -> ApiResult<()> {
        self.writers.lend()?.transact(|session| {
            if number == 0 {
                let insert = "INSERT INTO git_files (id, canvas, name, bytes, sha256) VALUES ($1, $2, $3, $4, $5)";
                session.execute(insert, &[&file.id, &canvas, &file.name, &file.bytes, &file.sha256])?;
            }
            let insert = "INSERT INTO git_chunks (file, number, data) VALUES ($1, $2, $3)";
            session.execute(insert, &[&file.id, &number, &chunk]).map(drop)
        })
    }

    fn change_git(&self, canvas: &str, GitChange { added, replaced, refs }: &GitChange) -> ApiResult<()> {
        let (names, targets): (Vec<&str>, Vec<Option<&str>>) =
            refs.iter().map(|(name, target)| (name.as_str(), target.as_deref())).unzip();
        self.writers.lend()?.transact(|session| {
            let mark = "UPDATE git_files SET in_use = $1 WHERE id = ANY($2)";
            if session.execute(mark, &[&true, added])? != added.len() as u64 {
                return Err(ApiError::internal("a pack is gone from the database"));
            }
            session.execute(mark, &[&false, replaced])?;
            session.execute("DELETE FROM git_refs WHERE canvas = $1 AND name = ANY($2)", &[&canvas, &names])?;
            let insert = "INSERT INTO git_refs (canvas, name, target)
                          SELECT $1, name, target FROM unnest($2::text[], $3::text[]) AS moved (name, target)
                          WHERE target IS NOT NULL";
            session.execute(insert, &[&canvas, &names, &targets]).map(drop)
        })
    }

    fn delete_some_of_git_file(&self, file: i64) -> ApiResult<bool> {
        self.writers.lend()?.transact(|session| {
            let chunks = "DELETE FROM git_chunks WHERE file = $1 AND number IN (
                              SELECT number FROM git_chunks JOIN git_files ON id = file
                              WHERE file = $1 AND NOT in_use LIMIT $2)";
            let has_more = session.execute(chunks, &[&file, &CHUNKS_PER_DELETION])? == CHUNKS_PER_DELETION as u64;
            if !has_more {
                session.execute("DELETE FROM git_files WHERE id = $1 AND NOT in_use", &[&file])?;
            }
            Ok(has_more)
        })
    }
}
