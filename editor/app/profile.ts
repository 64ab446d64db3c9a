import { createContext, use } from 'react';

import { request } from './api';

export interface Profile {
  user: string;
  workspace: string;
  role: 'owner' | 'member' | 'viewer';
  members: string[];
  mcpUrl: string;
}

export const ProfileContext = createContext<Profile | null>(null);
export const useProfile = (): Profile => use(ProfileContext)!;

/** With no connection, it is whoever was here last. */
export async function loadProfile(): Promise<Profile> {
  try {
    localStorage.profile = JSON.stringify(await request('/api/editor/profile'));
  } catch {
    if (!localStorage.profile) location.assign('/sign-in');
  }
  return JSON.parse(localStorage.profile);
}

/** Dark enough for white letters. */
const COLOURS = ['#c2410c', '#0f766e', '#be185d', '#1d4ed8', '#4d7c0f', '#a16207', '#0e7490', '#b91c1c'];

export function colourOf(name: string): string {
  const hash = Array.from(name).reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)!) % 9973, 0);
  return COLOURS[hash % COLOURS.length]!;
}
