import { access, ConfigMap, defineOperator, defineWebhook, Secret } from 'cdk8s-operator-kit';
import { expect, test } from 'vitest';
import { planWebhooks } from '../../src/controller/webhook-plan.js';
import { createLog } from '../../src/runtime/manager/log.js';
import { redactedLog } from '../../src/runtime/redacted-log.js';
import { Redactor } from '../../src/runtime/redactor.js';
import { admissionEndpoint } from '../../src/runtime/webhooks/admission.js';
import { explain } from '../../src/util/errors.js';
import { collectLog } from '../../testing/log.js';

async function logging() {
  const { logs, write } = collectLog();
  const raw = await createLog('debug', { write });
  return { logs, raw, log: redactedLog(raw, new Redactor(['hunter2'])) };
}

test('a value is blanked at any depth, and the rest of the line is as pino would write it', async () => {
  const { logs, log } = await logging();
  const login = { user: 'me', password: 'hunter2' };
  const client: any = { tries: [login, login], url: new URL('db://me:hunter2@host/'), since: new Date(0) };
  client.self = client;
  log.warn({ client, port: 5432, none: null, error: new Error('hunter2 is wrong') }, 'Using hunter2');
  const blanked = { user: 'me', password: '[redacted]' };
  expect(logs).toMatchObject([
    { level: 'warn', msg: 'Using [redacted]', port: 5432, none: null, error: '[redacted] is wrong' },
  ]);
  expect(logs[0].client).toEqual({
    tries: [blanked, blanked],
    url: 'db://me:[redacted]@host/',
    since: '1970-01-01T00:00:00.000Z',
    self: '[Circular]',
  });
  expect(login.password).toBe('hunter2');
});

test('an error keeps its type, code, causes and stack, and nothing else that it carries', async () => {
  const { logs, log } = await logging();
  const err = Object.assign(new TypeError('Refused', { cause: new Error('hunter2 is wrong') }), {
    code: '28P01',
    request: 'all of it',
  });
  log.error({ err }, 'Failed');
  log.error(new DOMException('Too slow', 'TimeoutError'), 'Failed');
  expect(logs.map((line) => line.err)).toMatchObject([
    {
      type: 'TypeError',
      code: '28P01',
      message: 'Refused: [redacted] is wrong',
      stack: expect.stringContaining('redacted-log.test.ts'),
    },
    { type: 'TimeoutError', message: 'Too slow' },
  ]);
  expect(JSON.stringify(logs)).not.toMatch(/hunter2|all of it/);
});

test('fields that are nested without end are cut', async () => {
  const { logs, log } = await logging();
  let deep: object = { password: 'hunter2' };
  for (let level = 0; level < 100_000; level++) deep = { deep };
  log.info(deep, 'Deep');
  expect(JSON.stringify(logs)).toContain('"[too deep]"');
});

test.for([ConfigMap, Secret])(
  'a webhook on a $kind passes no Secret on in its log or error',
  async (kind) => {
    const { logs, raw } = await logging();
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'login', namespace: 'a' },
      data: { password: btoa('hunter2') },
    };
    const webhook = defineWebhook(kind, {
      uses: { secrets: access(Secret, 'read') },
      async validate(object: any, { log }, { secrets }) {
        const password = atob((object.data ?? (await secrets.get('login'))!.data).password);
        log.info({ password }, 'Signing in');
        throw new Error(`${password} is wrong`, { cause: new Error(`so says the server of ${password}`) });
      },
    });
    const [route] = planWebhooks(
      defineOperator({ name: 'a', controllers: [], webhooks: [webhook] }),
      'a',
    ).routes;
    const source = { find: async () => structuredClone(secret) as any, list: () => [] };
    const object = kind === Secret ? secret : { ...secret, kind: 'ConfigMap', data: undefined };
    const review = {
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      request: { uid: '1', operation: 'CREATE', object },
    };
    const answer = admissionEndpoint(route, raw, source).answer(review, new AbortController().signal);
    expect(await Promise.resolve(answer).catch(explain)).toBe(
      `${kind.kind} a/login: validate failed: [redacted] is wrong: so says the server of [redacted]`,
    );
    expect(logs).toMatchObject([
      { msg: 'Signing in', password: '[redacted]', object: `${kind.kind} a/login` },
    ]);
  },
);

test('a value is blanked however a library escapes it in JSON or a URL', () => {
  const password = 'a<b&c d!é~$@';
  const url = Object.assign(new URL('db://me@host'), { password });
  const quoted = [
    url.password,
    new URLSearchParams({ p: password }).toString().slice(2),
    encodeURI(password),
    String.raw`a\u003cb\u0026c d!é~$@`,
    'a<b&c d!\\u00e9~$@',
    'a%3Cb%26c+d%21%C3%A9~%24%40',
    'a%3Cb%26c%20d%21%C3%A9~%24%40',
  ];
  const secrets = new Redactor([password]);
  expect(quoted.map((text) => secrets.redact(text))).toEqual(quoted.map(() => '[redacted]'));
});

test("a container's output loses the parts of a Secret's file that it quotes", () => {
  const secrets = new Redactor(['auth: hunter2-and-more\nurl: http://me:sesame@host\n']);
  const output =
    'file="/etc/a.yml" err="cannot unmarshal `hunter2...`; \\"http://me:sesame@host\\" is no host"';
  expect(secrets.redactOutput(output)).toBe(
    'file="/etc/a.yml" err="cannot unmarshal `[redacted]`; \\"[redacted]\\" is no host"',
  );
});
