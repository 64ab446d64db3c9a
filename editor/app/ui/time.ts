const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const TODAY = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });

export const dateAndTime = (time: number): string => DAY.format(time);

/** Without the date if that is today's. */
export const shortTime = (time: number): string => (new Date(time).toDateString() === new Date().toDateString() ? TODAY : DAY).format(time);
