// All the SQL. Nothing here knows of Kubernetes.
import { createHash, createHmac, pbkdf2Sync } from 'node:crypto';
import { DatabaseError, escapeIdentifier, escapeLiteral, type Pool } from 'pg';

/** The roles that one cluster has made. Each says so in its comment, and no other is ever changed or dropped. */
export class Roles {
  private readonly mark: string;

  constructor(
    readonly pool: Pool,
    cluster: string,
  ) {
    // It holds no UID, so a resource that is restored from a backup finds its role again.
    this.mark = `Managed by the DatabaseUser of this name in cluster ${cluster}`;
  }

  /** Makes the role, or puts it right. With no `password` it keeps the one that it has. */
  async ensure(
    role: string,
    { connectionLimit, password }: { readonly connectionLimit: number; readonly password?: string },
  ): Promise<'created' | 'updated' | 'foreign'> {
    // These statements take no parameters, so each value is quoted.
    const name = escapeIdentifier(role);
    const secret =
      password === undefined ? '' : `PASSWORD ${escapeLiteral(verifier(password, role + this.mark))}`;
    const options = `LOGIN VALID UNTIL 'infinity' CONNECTION LIMIT ${connectionLimit} ${secret}`;
    const found = await this.find(role);
    if (found === 'foreign') return found;
    if (found === 'ours') {
      await this.pool.query(`ALTER ROLE ${name} ${options}`);
      return 'updated';
    }
    // One query is one transaction, so no crash leaves a role without its comment.
    await this.pool.query(
      `CREATE ROLE ${name} ${options}; COMMENT ON ROLE ${name} IS ${escapeLiteral(this.mark)}`,
    );
    return 'created';
  }

  /** False if it still owns something or holds a privilege. What becomes of those is for a person to decide. */
  async drop(role: string): Promise<boolean> {
    try {
      if ((await this.find(role)) === 'ours') await this.pool.query(`DROP ROLE ${escapeIdentifier(role)}`);
      return true;
    } catch (error) {
      if (error instanceof DatabaseError && error.code === dependentObjectsStillExist) return false;
      throw error;
    }
  }

  private async find(role: string): Promise<'ours' | 'foreign' | undefined> {
    const { rows } = await this.pool.query<{ comment: string | null }>(
      "SELECT shobj_description(oid, 'pg_authid') AS comment FROM pg_roles WHERE rolname = $1",
      [role],
    );
    return rows[0] && (rows[0].comment === this.mark ? 'ours' : 'foreign');
  }
}

const dependentObjectsStillExist = '2BP01';

/** No namespace has a dot in it, and no name a tilde, so no two resources get the same role. */
export function roleName({
  namespace,
  name,
}: {
  readonly namespace?: string;
  readonly name: string;
}): string {
  const whole = `${namespace}.${name}`;
  // PostgreSQL would cut a longer one without an error.
  return whole.length <= 63 ? whole : `${whole.slice(0, 30)}~${sha256(whole).toString('hex', 0, 16)}`;
}

/** What PostgreSQL stores for a password (SCRAM, RFC 7677). Sending this keeps the password out of its log. */
function verifier(password: string, seed: string): string {
  const salt = sha256(seed).subarray(0, 16);
  const salted = pbkdf2Sync(password.normalize('NFKC'), salt, 4096, 32, 'sha256');
  const key = (label: string): Buffer => createHmac('sha256', salted).update(label).digest();
  const keys = [sha256(key('Client Key')), key('Server Key')].map((each) => each.toString('base64'));
  return `SCRAM-SHA-256$4096:${salt.toString('base64')}$${keys.join(':')}`;
}

function sha256(data: string | Buffer): Buffer {
  return createHash('sha256').update(data).digest();
}
