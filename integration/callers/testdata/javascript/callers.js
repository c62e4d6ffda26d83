// Prints a name, a tab and a result on each line.
const nodeRedis = require('redis');

const { CALLER_URL: url, CALLER_REDIS: address, CALLER_TOKEN: token, CALLER_CALLS: calls } = process.env;
const redisUrl = `redis://:${token}@${address}`;
const headers = { Authorization: `Bearer ${token}` };

const print = (name, result) => console.log(`${name}\t${result}`);

// The calls run at once, so that their IDs are close enough for rounding to merge them.
async function draw(name, call) {
  const ids = await Promise.all(Array.from({ length: Number(calls) }, call));
  ids.flat().forEach((id) => print(name, id));
}

async function tryRedis(name, client, pop) {
  await draw(`${name} pop`, () => pop(client));
  await draw(`${name} incr`, () => client.incr('snowflake'));
  print(`${name} types`, typeof (await client.incr('snowflake')));
  print(`${name} types`, typeof (await client.incr('segment:orders')));
}

async function tryNodeRedis(name, library) {
  const client = library.createClient({ url: redisUrl, socket: { connectTimeout: 60000 } });
  await client.connect();
  await tryRedis(name, client, async (client) => await client.lPop('snowflake'));
  await draw(`${name} batch`, async () => await client.lPopCount('snowflake', 100));
  if (client.withTypeMapping) {
    const mapped = client.withTypeMapping({ [library.RESP_TYPES.NUMBER]: String });
    await draw(`${name} strings`, () => mapped.incr('snowflake'));
  }
  await client.quit();
}

async function tryIoredis(name, Redis) {
  const redis = new Redis(redisUrl, { connectTimeout: 60000 });
  await tryRedis(name, redis, async (redis) => await redis.lpop('snowflake'));
  await draw(`${name} batch`, async () => await redis.lpop('snowflake', 100));
  await redis.quit();

  const strings = new Redis(redisUrl, { connectTimeout: 60000, stringNumbers: true });
  await draw(`${name} strings`, () => strings.incr('snowflake'));
  await strings.quit();
}

async function tryHttp() {
  const axios = require('axios').create({ baseURL: url, headers, proxy: false });
  await draw('axios ids', async () => (await axios.get('/v1/ids?count=1')).data.ids[0]);
  await draw('axios id', async () => (await axios.get('/v1/id')).data);
  await draw('axios leaf', async () => (await axios.get('/api/snowflake/get/key')).data);

  await draw('fetch ids', async () => (await (await fetch(url + '/v1/ids?count=1', { headers })).json()).ids[0]);
  await draw('fetch text', async () => await (await fetch(url + '/v1/id', { headers })).text());
  await draw('fetch json', async () => await (await fetch(url + '/v1/id', { headers })).json());
}

async function main() {
  await tryNodeRedis('node-redis', nodeRedis);
  await tryNodeRedis('node-redis 4', require('redis-4'));
  await tryNodeRedis('unnamed node-redis', require('redis-unnamed'));
  await tryIoredis('ioredis', require('ioredis'));
  await tryIoredis('iovalkey', require('iovalkey'));
  await tryIoredis('unnamed ioredis', require('ioredis-unnamed'));
  await tryHttp();
}

main();
